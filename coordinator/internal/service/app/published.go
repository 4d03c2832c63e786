package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"connectrpc.com/connect"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// PublishRun takes from the sender only what it can know. The quarantines are the project's own.
func (s *Server) PublishRun(ctx context.Context, r *apiv1.PublishRunRequest) (*apiv1.PublishRunResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	submission, err := s.published(r, caller.GetName())
	if err != nil {
		return nil, blame(err)
	}
	err = s.submit(ctx, submission)
	if errors.Is(err, record.ErrRepeated) {
		// The job may have been resumed with other teams.
		err = s.store.AddReplacedTeams(submission.Run.GetId(), submission.Run.GetLaunch().GetReplacedTeams())
	}
	if err != nil {
		return nil, err
	}
	found, err := s.GetRun(ctx, &apiv1.GetRunRequest{Run: submission.Run.GetId()})
	return &apiv1.PublishRunResponse{Summary: found.GetSummary()}, err
}

func (s *Server) published(r *apiv1.PublishRunRequest, by string) (sub record.Submission, err error) {
	sent := r.GetRun()
	launch := sent.GetLaunch()
	run := &recordv1.Run{
		Uid: newID(), Project: r.GetProject(), StartedBy: by, Published: true, Isolated: true, Submitted: sent.GetSubmitted(),
		Environment: sent.GetEnvironment(), TimeZone: sent.GetTimeZone(), Parameters: sent.GetParameters(), Labels: sent.GetLabels(), OnlyTeams: sent.GetOnlyTeams(),
		Parallel: min(sent.GetParallel(), config.MaxParallel), Copies: min(sent.GetCopies(), config.MaxCopies), Retry: sent.GetRetry(), FailFast: sent.GetFailFast(),
		Rerun: sent.GetRerun(), LeftOut: sent.GetLeftOut(),
		Launch: &recordv1.Launch{
			Started: launch.GetStarted(), OverrideAddresses: launch.GetOverrideAddresses(), Ways: launch.GetWays(), ReplacedTeams: launch.GetReplacedTeams(),
		},
	}
	// A clock that is ahead must not make a run the latest for good.
	if at := run.GetSubmitted().AsTime(); at.After(s.store.Now()) || at.Unix() <= 0 {
		run.Submitted = timestamppb.New(s.store.Now())
	}
	for _, p := range run.GetParameters() {
		if p.GetSecret() {
			p.Value = ""
		}
	}
	sub = record.Submission{Run: run, Sources: r.GetSources(), Plans: r.GetPlans(), Request: record.Request{Key: "published " + text.Hash(sent.GetUid())}}
	_, err = wait.Zone(run.GetTimeZone())
	for _, m := range r.GetManifests() {
		checked, manifestErr := registry.NewManifest(m)
		sub.Manifests = append(sub.Manifests, checked)
		err = cmp.Or(err, manifestErr)
	}
	for i, p := range r.GetPlans() {
		_, waitErr := plan.Waiting(p, run.GetSubmitted().AsTime(), run.GetTimeZone())
		err = cmp.Or(err, waitErr)
		if int(p.GetOrdinal()) != i || max(p.GetLine(), p.GetCopy()) > math.MaxInt32 || len(p.GetKey()) > 100 {
			err = cmp.Or(err, errors.New("the plans are not those of a run"))
		}
	}
	if sent.GetUid() == "" || sent.GetLoad() != nil {
		err = errors.New("a run needs a uid to be published, and a load run cannot be")
	}
	return sub, cmp.Or(err, registry.CheckName("an environment", run.GetEnvironment()), CheckLabels(run.GetLabels()))
}

// PublishResults is for whoever has announced the run.
func (s *Server) PublishResults(ctx context.Context, r *apiv1.PublishResultsRequest) (*apiv1.PublishResultsResponse, error) {
	v, err := s.see(ctx, r.GetRun(), member)
	switch {
	case err != nil:
		return nil, err
	case !v.run.GetPublished() || v.run.GetStartedBy() != v.caller.GetName():
		return nil, refuse(connect.CodeFailedPrecondition, "run %d is not one that you are publishing", r.GetRun())
	case v.run.GetFinished() != nil:
		if v.run.GetCancelled() && !r.GetCancelled() {
			err = refuse(connect.CodeFailedPrecondition, "%s has given run %d up", v.run.GetCancelledBy(), r.GetRun())
		}
		return &apiv1.PublishResultsResponse{}, err
	}
	defer s.news.Tell(r.GetRun())
	var adding errgroup.Group
	adding.SetLimit(64)
	for _, o := range r.GetOutcomes() {
		adding.Go(func() error { return s.addOutcome(ctx, v.run, o) })
	}
	err = adding.Wait()
	if err == nil && r.GetCancelled() {
		err = s.store.Cancel(r.GetRun(), v.caller.GetName())
	}
	if err == nil && r.GetTook() != nil {
		err = s.endPublished(ctx, r.GetRun(), v.run.GetSubmitted().AsTime().Add(max(0, r.GetTook().AsDuration())))
	}
	return &apiv1.PublishResultsResponse{}, err
}

func (s *Server) addOutcome(ctx context.Context, run *recordv1.Run, o *apiv1.Outcome) error {
	if hooks := o.GetPlan(); hooks != nil {
		stage := hooks.GetStage()
		isHooks := stage == recordv1.Stage_STAGE_SET_UP || stage == recordv1.Stage_STAGE_TEAR_DOWN
		if !isHooks || hooks.GetOrdinal() != o.GetOrdinal() || max(hooks.GetOrdinal(), hooks.GetLine(), hooks.GetCopy()) > math.MaxInt32 || hooks.GetKey() != "" {
			return invalid("the plan of outcome %d is not that of run-level hooks", o.GetOrdinal())
		}
		if err := s.store.AddPublishedHooks(run, hooks); err != nil {
			return err
		}
	}
	p, err := s.store.Plan(ctx, run.GetId(), o.GetOrdinal())
	if err != nil {
		return err
	}
	ended, err := fold(p, o)
	if err != nil {
		return err
	}
	return s.store.AddOutcome(run.GetId(), o, ended)
}

// fold refuses facts that no engine has made. Its own never are, so it takes no care with them, and panics.
func fold(p *recordv1.Plan, o *apiv1.Outcome) (ended *recordv1.Scenario, err error) {
	if o.GetFacts() == nil {
		return &recordv1.Scenario{Status: recordv1.Status_STATUS_NOT_RUN}, nil
	}
	defer func() {
		if recover() != nil || err == nil && ended.GetPhase() != recordv1.Phase_PHASE_DONE {
			err = invalid("the facts of scenario %d are not those of one that has ended", o.GetOrdinal())
		}
	}()
	ended, err = engine.Fold(p, o.GetFacts())
	if err != nil {
		return nil, refuse(connect.CodeFailedPrecondition, "scenario %d: %s; upgrade this coordinator", o.GetOrdinal(), err)
	}
	diagnose.Diagnose(diagnose.Traced{Scenario: ended, Spans: o.GetSpans()})
	return ended, nil
}

func (s *Server) endPublished(ctx context.Context, run int64, at time.Time) error {
	if err := s.store.EndPublished(run, at, "the job that ran it has published no result"); err != nil {
		return err
	}
	return host{s}.Finish(ctx, run)
}

// publishPatience is how long after its longest wait a published run may still end.
const publishPatience = 2 * duration.Day

// tendPublished gives up on the runs whose jobs have died, and closes those that a crash here has left open.
func (s *Server) tendPublished(ctx context.Context) error {
	ids, err := s.store.Publishing(ctx)
	for _, id := range ids {
		run, runErr := s.store.Run(ctx, id)
		waits, waitsErr := s.store.Waits(ctx, id)
		err = cmp.Or(err, runErr, waitsErr)
		if err == nil && (run.GetCancelled() || run.GetFinished() != nil || s.store.Now().Sub(run.GetSubmitted().AsTime()) > waits+publishPatience) {
			err = s.endPublished(ctx, id, s.store.Now())
		}
	}
	return err
}
