package published

import (
	"errors"
	"math"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// submissionOf checks an announcement, and returns what is stored of it.
func submissionOf(r *apiv1.PublishRunRequest, by string, now time.Time) (runs.Submission, error) {
	sent := r.GetRun()
	if sent.GetUid() == "" || sent.GetLoad() != nil {
		return runs.Submission{}, errors.New("a run needs a uid to be published, and a load run cannot be")
	}
	run := trusted(sent, now)
	run.Project = r.GetProject()
	run.StartedBy = by
	if _, err := wait.Zone(run.GetTimeZone()); err != nil {
		return runs.Submission{}, err
	}
	var manifests []*registry.Manifest
	for _, m := range r.GetManifests() {
		checked, err := registry.NewManifest(m)
		if err != nil {
			return runs.Submission{}, err
		}
		manifests = append(manifests, checked)
	}
	if err := checkPlans(run, r.GetPlans()); err != nil {
		return runs.Submission{}, err
	}
	if err := registry.CheckName("an environment", run.GetEnvironment()); err != nil {
		return runs.Submission{}, err
	}
	if err := submit.CheckLabels(run.GetLabels()); err != nil {
		return runs.Submission{}, err
	}
	once := runs.Request{Key: "published " + text.Hash(sent.GetUid())}
	return runs.Submission{Run: run, Sources: r.GetSources(), Manifests: manifests, Plans: r.GetPlans(), Request: once}, nil
}

// trusted takes from a sender's run only what the sender can know.
func trusted(sent *recordv1.Run, now time.Time) *recordv1.Run {
	launch := sent.GetLaunch()
	run := &recordv1.Run{
		Uid: environments.NewID(), Published: true, Isolated: true, Submitted: sent.GetSubmitted(),
		Environment: sent.GetEnvironment(), TimeZone: sent.GetTimeZone(), Parameters: sent.GetParameters(), Labels: sent.GetLabels(), OnlyTeams: sent.GetOnlyTeams(),
		Parallel: min(sent.GetParallel(), config.MaxParallel), Copies: min(sent.GetCopies(), config.MaxCopies), Retry: sent.GetRetry(), FailFast: sent.GetFailFast(),
		Rerun: sent.GetRerun(), LeftOut: sent.GetLeftOut(), Omitted: sent.GetOmitted(), Touching: sent.GetTouching(), NotChecked: sent.GetNotChecked(),
		CutWaits: sent.GetCutWaits(), Calendar: sent.GetCalendar(),
		Launch: &recordv1.Launch{
			Started: launch.GetStarted(), OverrideAddresses: launch.GetOverrideAddresses(), Ways: launch.GetWays(), ReplacedTeams: launch.GetReplacedTeams(),
		},
	}
	// A clock that is ahead must not make a run the latest for good.
	if at := run.GetSubmitted().AsTime(); at.After(now) || at.Unix() <= 0 {
		run.Submitted = timestamppb.New(now)
	}
	for _, p := range run.GetParameters() {
		if p.GetSecret() {
			p.Value = ""
		}
	}
	return run
}

func checkPlans(run *recordv1.Run, plans []*recordv1.Plan) error {
	for i, p := range plans {
		if _, err := plan.Waiting(p, run); err != nil {
			return err
		}
		if int(p.GetOrdinal()) != i || max(p.GetLine(), p.GetCopy()) > math.MaxInt32 || len(p.GetKey()) > 100 {
			return errors.New("the plans are not those of a run")
		}
	}
	return nil
}

// checkHooks refuses an outcome that brings any plan but that of run-level hooks.
func checkHooks(o *apiv1.Outcome) error {
	hooks := o.GetPlan()
	isHooks := hooks.GetStage() == recordv1.Stage_STAGE_SET_UP || hooks.GetStage() == recordv1.Stage_STAGE_TEAR_DOWN
	tooLarge := max(hooks.GetOrdinal(), hooks.GetLine(), hooks.GetCopy()) > math.MaxInt32
	if !isHooks || tooLarge || hooks.GetOrdinal() != o.GetOrdinal() || hooks.GetKey() != "" {
		return refusal.Invalid("the plan of outcome %d is not that of run-level hooks", o.GetOrdinal())
	}
	return nil
}

// fold refuses facts that no engine has made. The engine trusts its journal, and panics on such facts.
func fold(p *recordv1.Plan, o *apiv1.Outcome) (ended *recordv1.Scenario, err error) {
	if o.GetFacts() == nil {
		return &recordv1.Scenario{Status: recordv1.Status_STATUS_NOT_RUN}, nil
	}
	notEnded := refusal.Invalid("the facts of scenario %d are not those of one that has ended", o.GetOrdinal())
	defer func() {
		if recover() != nil {
			err = notEnded
		}
	}()
	ended, err = engine.Fold(p, o.GetFacts())
	if err != nil {
		return nil, refusal.New(connect.CodeFailedPrecondition, "scenario %d: %s; upgrade this coordinator", o.GetOrdinal(), err)
	}
	if ended.GetPhase() != recordv1.Phase_PHASE_DONE {
		return nil, notEnded
	}
	// What would make a page panic later does so here.
	diagnose.Diagnose(diagnose.Traced{Scenario: ended, Spans: o.GetSpans()})
	return ended, nil
}
