package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/gate"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/choose"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/blobs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/retention"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Gatekeeper gives the release gate the results that count. It checks nobody's access.
type Gatekeeper struct {
	Runs        *runs.Runs
	Journal     *journal.Journal
	Quarantines *projects.Quarantines
	Retention   *retention.Retention
	Manifests   *blobs.Manifests
	Chooser     *choose.Chooser
	Spans       *traces.Spans
}

// Judge says whether each of some scenarios has passed, as it is written now, in the runs with the request's labels.
func (k *Gatekeeper) Judge(ctx context.Context, r *apiv1.CheckGateRequest, chosen *selection.Selection, present PresentTeams) (*apiv1.CheckGateResponse, error) {
	if err := checkGateRequest(r, chosen); err != nil {
		return nil, refusal.Blame(err)
	}
	response, err := k.judge(ctx, r, chosen, present)
	if err != nil {
		return nil, err
	}
	needPass(response)
	return response, nil
}

func (k *Gatekeeper) judge(ctx context.Context, r *apiv1.CheckGateRequest, chosen *selection.Selection, present PresentTeams) (*apiv1.CheckGateResponse, error) {
	quarantines, err := k.Quarantines.List(ctx, r.GetProject())
	if err != nil {
		return nil, err
	}
	labelled, err := k.labelledRuns(ctx, r)
	if err != nil {
		return nil, err
	}
	var tested *gate.Tested
	if r.GetTested() != nil {
		var met *versions
		met, labelled, err = k.versionsIn(ctx, r, labelled)
		if err != nil {
			return nil, err
		}
		tested = met.rule(ctx)
	}
	teams := &catalogs{manifests: k.Manifests, present: present}
	chosen, err = k.narrow(ctx, r, teams, labelled, chosen)
	if err != nil {
		return nil, err
	}
	g := gate.New(chosen.Plans(), gate.Rules{
		Quarantines: convert.QuarantinesByKey(quarantines), AllowQuarantined: r.GetAllowQuarantined(), Tested: tested,
		PlanOf: func(run int64, ordinal uint32) (*recordv1.Plan, error) { return k.Journal.Plan(ctx, run, ordinal) },
		Composites: gate.Composites{Project: chosen.Composites, Teams: func(run int64, publishers []string) (*catalog.Catalog, error) {
			return teams.of(ctx, labelled[slices.IndexFunc(labelled, func(r *recordv1.Run) bool { return r.GetId() == run })], publishers)
		}},
	})
	if err := k.addResults(ctx, g, labelled); err != nil {
		return nil, err
	}
	// These are read last, so a run that is deleted meanwhile is not missed.
	if err := k.addExpiredFailures(ctx, g, r); err != nil {
		return nil, err
	}
	response := g.Decide()
	response.Tested = r.GetTested()
	response.Touched = chosen.Touched()
	response.NotChecked = chosen.NotChecked
	return response, nil
}

// narrow picks the scenarios as the latest run that counts would have. With no such run, the gate is shut whatever it picks.
func (k *Gatekeeper) narrow(ctx context.Context, r *apiv1.CheckGateRequest, teams *catalogs, labelled []*recordv1.Run, chosen *selection.Selection) (*selection.Selection, error) {
	if len(labelled) == 0 {
		return k.Chooser.Touching(ctx, r.GetProject(), r.GetEnvironment(), chosen)
	}
	chosen, err := teams.choose(ctx, labelled[0], chosen)
	if err == nil && len(chosen.Scenarios) == 0 {
		return nil, refusal.Invalid("a gate needs scenarios, and this shard has none")
	}
	return chosen, err
}

func checkGateRequest(r *apiv1.CheckGateRequest, chosen *selection.Selection) error {
	switch {
	case len(chosen.LeftOut) > 0:
		return errors.New("the rerun file leaves out scenarios that did not pass, so a gate cannot go by it; name the files")
	case len(chosen.Scenarios) == 0:
		return errors.New("a gate needs scenarios")
	}
	return checkRuns(r)
}

// maxVersion is as much of one as is kept of a span.
const maxVersion = 200

// checkRuns refuses a request that does not say which runs count.
func checkRuns(r *apiv1.CheckGateRequest) error {
	version := r.GetTested().GetVersion()
	switch {
	case r.GetTested() == nil && len(r.GetLabels()) == 0:
		return errors.New("a gate needs the label of its runs, as in --label artifact=v7, or a version, as in --tested inventory=3.1.0")
	case r.GetTested() != nil && (version == "" || len(version) > maxVersion):
		return fmt.Errorf("--tested takes a version of 1 to %d bytes", maxVersion)
	}
	return submit.CheckLabels(r.GetLabels())
}

func (k *Gatekeeper) addResults(ctx context.Context, g *gate.Gate, labelled []*recordv1.Run) error {
	// coveredSince holds, for each setup, when the runs began that have all the scenarios between them.
	coveredSince := map[verdict.Setup]time.Time{}
	for _, run := range labelled {
		setup := verdict.SetupOf(run)
		since, covered := coveredSince[setup]
		if covered && run.GetFinished() != nil && run.GetFinished().AsTime().Before(since) {
			continue
		}
		if err := k.Journal.EachResult(ctx, run, g.Add); err != nil {
			return err
		}
		if !covered && g.Covers(setup) {
			coveredSince[setup] = run.GetSubmitted().AsTime()
		}
	}
	return nil
}

// labelledRuns returns those that count for a gate, newest first.
func (k *Gatekeeper) labelledRuns(ctx context.Context, r *apiv1.CheckGateRequest) ([]*recordv1.Run, error) {
	// With no label, nobody has asked for a trial to count.
	filter := runs.Filter{Project: new(r.GetProject()), Label: cmp.Or(report.Labels(r.GetLabels())...), NoTrials: len(r.GetLabels()) == 0}
	ids, err := k.Runs.List(ctx, filter, 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var labelled []*recordv1.Run
	for _, id := range ids {
		run, err := k.Runs.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if run.GetLoad() == nil && inEnvironment(r, run.GetEnvironment()) && retention.Labels(run.GetLabels()).Has(r.GetLabels()) {
			labelled = append(labelled, run)
		}
	}
	// A run may be published long after it was made.
	slices.SortStableFunc(labelled, func(a, b *recordv1.Run) int { return b.GetSubmitted().AsTime().Compare(a.GetSubmitted().AsTime()) })
	return labelled, nil
}

func (k *Gatekeeper) addExpiredFailures(ctx context.Context, g *gate.Gate, r *apiv1.CheckGateRequest) error {
	wanted := retention.Wanted{Labels: r.GetLabels(), Component: r.GetTested().GetComponent(), Version: r.GetTested().GetVersion()}
	failures, err := k.Retention.ExpiredFailures(ctx, r.GetProject(), wanted)
	if err != nil {
		return err
	}
	for _, failure := range failures {
		if !inEnvironment(r, failure.Setup.Environment) {
			continue
		}
		if err := g.Add(failure); err != nil {
			return err
		}
	}
	return nil
}

func inEnvironment(r *apiv1.CheckGateRequest, environment string) bool {
	return r.GetEnvironment() == "" || r.GetEnvironment() == environment
}
