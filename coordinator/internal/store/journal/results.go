package journal

import (
	"context"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// EachResult visits the results of a run's scenarios, until visit fails.
func (j *Journal) EachResult(ctx context.Context, run *recordv1.Run, visit func(verdict.Result) error) error {
	return VisitResults(ctx, j.db.Reader, run, visit)
}

// VisitResults is [Journal.EachResult] for the other parts of the store, which may be inside a transaction.
func VisitResults(ctx context.Context, from database.Source, run *recordv1.Run, visit func(verdict.Result) error) error {
	hooks, err := SelectSummaries(ctx, from, `FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND phase = $2 AND scenarios.stage = $3`, run.GetId(), recordv1.Phase_PHASE_DONE, recordv1.Stage_STAGE_TEAR_DOWN)
	if err != nil {
		return err
	}
	ofRun := verdict.Result{
		Run:         run.GetId(),
		Setup:       verdict.SetupOf(run),
		Submitted:   run.GetSubmitted().AsTime(),
		RunFinished: run.GetFinished() != nil,
		HookFailed:  slices.ContainsFunc(hooks, func(h Summary) bool { return verdict.SpoilsPasses(h) }),
	}
	first := uint32(0)
	for {
		page, err := summaryPage(ctx, from, run.GetId(), first, pageSize)
		if err != nil {
			return err
		}
		for _, summary := range page {
			if summary.Stage != recordv1.Stage_STAGE_SCENARIOS {
				continue
			}
			if err := visit(withScenario(ofRun, summary)); err != nil {
				return err
			}
		}
		if len(page) < pageSize {
			return nil
		}
		first = page[len(page)-1].Ordinal + 1
	}
}

func withScenario(r verdict.Result, summary Summary) verdict.Result {
	r.Key = summary.Key
	r.Ordinal = summary.Ordinal
	r.Phase = summary.Phase
	r.Status = summary.Status
	r.Ended = summary.Ended
	r.Unsettled = summary.Unsettled
	r.Quarantined = summary.Quarantined
	r.CutShort = summary.CutShort
	r.Continued = summary.Continued
	return r
}
