package record

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// EachResult visits the results of a run's scenarios, until visit fails.
func (s *Store) EachResult(ctx context.Context, run *recordv1.Run, visit func(verdict.Result) error) error {
	return eachResult(ctx, s.reader, run, visit)
}

func eachResult(ctx context.Context, from source, run *recordv1.Run, visit func(verdict.Result) error) error {
	hooks, err := selectAll(ctx, from, summaryFields, `SELECT `+summaryColumns+` FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND phase = $2 AND scenarios.stage = $3`, run.GetId(), done, recordv1.Stage_STAGE_TEAR_DOWN)
	if err != nil {
		return err
	}
	result := verdict.Result{
		Setup: verdict.SetupOf(run), Submitted: run.GetSubmitted().AsTime(),
		RunFinished: run.GetFinished() != nil, HookFailed: slices.ContainsFunc(hooks, verdict.SpoilsPasses),
	}
	for next := uint32(0); ; {
		page, err := selectSummaries(ctx, from, run.GetId(), next, summaryPage)
		if err != nil {
			return err
		}
		for _, summary := range page {
			next = summary.GetOrdinal() + 1
			if summary.GetStage() != recordv1.Stage_STAGE_SCENARIOS {
				continue
			}
			result.ScenarioSummary = summary
			if err := visit(result); err != nil {
				return err
			}
		}
		if len(page) < summaryPage {
			return nil
		}
	}
}

// Labels is those of a run.
type Labels map[string]string

// Has says whether it has all of some others.
func (l Labels) Has(others Labels) bool { return len(l.shared(others)) == len(others) }

func (l Labels) shared(others Labels) Labels {
	shared := maps.Clone(l)
	maps.DeleteFunc(shared, func(key, value string) bool { return others[key] != value })
	return shared
}

// expiredFailure is a result that was no pass, in a run that retention has deleted.
type expiredFailure struct {
	verdict.Result
	labels Labels
	// cleared holds the labels that it shares with each later result that has been deleted too.
	cleared []Labels
}

func (f *expiredFailure) clearedFor(labels Labels) bool {
	return slices.ContainsFunc(f.cleared, func(shared Labels) bool { return shared.Has(labels) })
}

func selectExpiredFailures(ctx context.Context, from source, project string) ([]*expiredFailure, error) {
	return selectAll(ctx, from, fresh(func(f *expiredFailure) []any {
		f.ScenarioSummary = &apiv1.ScenarioSummary{Stage: recordv1.Stage_STAGE_SCENARIOS, Phase: done}
		f.RunFinished = true
		f.Deleted = true
		return []any{
			&f.Key, &f.Run, &f.Ordinal, &f.Setup.Environment, &f.Setup.Variant, asJSON{&f.labels}, asJSON{&f.cleared},
			moment(&f.Submitted), stamp(&f.Ended), &f.Status, &f.Unsettled, &f.CutShort, &f.HookFailed,
		}
	}), `SELECT key, run, ordinal, environment, variant, labels, cleared, submitted, ended, status, unsettled, cut, hook_failed
		FROM expired_failures WHERE project = $1`, project)
}

// ExpiredFailures returns the results that still stand under some labels, of the runs that retention has deleted.
func (s *Store) ExpiredFailures(ctx context.Context, project string, labels Labels) ([]verdict.Result, error) {
	all, err := selectExpiredFailures(ctx, s.reader, project)
	if err != nil {
		return nil, err
	}
	var standing []verdict.Result
	for _, f := range all {
		if f.labels.Has(labels) && !f.clearedFor(labels) {
			standing = append(standing, f.Result)
		}
	}
	return standing, nil
}

// keepForGate keeps the failures of a run that is about to be deleted, and lets its results clear those that were kept before.
func keepForGate(c *connection, id int64) error {
	ctx := context.Background()
	run, err := selectRun(ctx, c, id)
	if err != nil || len(run.GetLabels()) == 0 || run.GetLoad() != nil {
		return err
	}
	kept, err := selectExpiredFailures(ctx, c, run.GetProject())
	if err != nil {
		return err
	}
	byKey := map[string][]*expiredFailure{}
	for _, f := range kept {
		byKey[f.GetKey()] = append(byKey[f.GetKey()], f)
	}
	return eachResult(ctx, c, run, func(r verdict.Result) error {
		for _, earlier := range byKey[r.GetKey()] {
			if !r.Replaces(earlier.Result) {
				continue
			}
			if err := clearExpiredFailure(c, run, earlier); err != nil {
				return err
			}
		}
		if r.Proven() {
			return nil
		}
		return insertExpiredFailure(c, run, r)
	})
}

func clearExpiredFailure(c *connection, by *recordv1.Run, f *expiredFailure) error {
	const row = ` WHERE project = $1 AND key = $2 AND run = $3 AND ordinal = $4`
	shared := f.labels.shared(by.GetLabels())
	switch {
	case len(shared) == len(f.labels):
		return c.do(`DELETE FROM expired_failures`+row, by.GetProject(), f.GetKey(), f.GetRun(), f.GetOrdinal())
	case len(shared) == 0 || f.clearedFor(shared):
		return nil
	}
	cleared, err := json.Marshal(append(f.cleared, shared))
	if err != nil {
		return err
	}
	return c.do(`UPDATE expired_failures SET cleared = $5`+row, by.GetProject(), f.GetKey(), f.GetRun(), f.GetOrdinal(), cleared)
}

func insertExpiredFailure(c *connection, run *recordv1.Run, r verdict.Result) error {
	labels, err := json.Marshal(run.GetLabels())
	if err != nil {
		return err
	}
	return c.do(`INSERT INTO expired_failures (project, key, run, ordinal, environment, variant, labels, cleared, submitted, ended, status, unsettled, cut, hook_failed)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		run.GetProject(), r.GetKey(), r.GetRun(), r.GetOrdinal(), r.Setup.Environment, r.Setup.Variant, labels, []byte("[]"),
		r.Submitted, r.GetEnded().AsTime(), r.GetStatus(), r.GetUnsettled(), r.GetCutShort(), r.HookFailed)
}
