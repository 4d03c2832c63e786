// Package published keeps the runs that are executed elsewhere and published here. It trusts a sender
// only with what that can know, and gives up on one that has died. Its caller checks who may publish.
package published

import (
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"
	"golang.org/x/sync/errgroup"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/submit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Runs takes in published runs and their results.
type Runs struct {
	Recorder  *submit.Recorder
	Runs      *runs.Runs
	Journal   *journal.Journal
	Spans     *traces.Spans
	Published *queue.Published
	Executor  interface {
		Tell(run int64)
		Finish(ctx context.Context, run int64) error
	}
	Now func() time.Time
}

// Begin stores a run that is announced, and returns its id. The quarantines are the project's own.
func (p *Runs) Begin(ctx context.Context, r *apiv1.PublishRunRequest, by string) (int64, error) {
	submission, err := submissionOf(r, by, p.Now())
	if err != nil {
		return 0, refusal.Blame(err)
	}
	run := submission.Run
	err = p.Recorder.Store(ctx, submission)
	if errors.Is(err, runs.ErrRepeated) {
		// The job may have been resumed with other teams.
		err = p.Runs.AddReplacedTeams(run.GetId(), run.GetLaunch().GetReplacedTeams())
	}
	return run.GetId(), err
}

// Add adds the scenarios that have ended to a run, and ends the run if the request says so.
func (p *Runs) Add(ctx context.Context, run *recordv1.Run, r *apiv1.PublishResultsRequest) error {
	if run.GetFinished() != nil {
		if run.GetCancelled() && !r.GetCancelled() {
			return refusal.New(connect.CodeFailedPrecondition, "%s has given run %d up", run.GetCancelledBy(), run.GetId())
		}
		return nil
	}
	defer p.Executor.Tell(run.GetId())
	var adding errgroup.Group
	adding.SetLimit(64)
	for _, o := range r.GetOutcomes() {
		adding.Go(func() error { return p.addOutcome(ctx, run, o) })
	}
	if err := adding.Wait(); err != nil {
		return err
	}
	if err := p.Spans.NoteGaps(run.GetId(), r.GetGaps()); err != nil {
		return err
	}
	if r.GetCancelled() {
		if err := p.Runs.Cancel(run.GetId(), run.GetStartedBy()); err != nil {
			return err
		}
	}
	if r.GetTook() == nil {
		return nil
	}
	return p.end(ctx, run.GetId(), run.GetSubmitted().AsTime().Add(max(0, r.GetTook().AsDuration())))
}

func (p *Runs) addOutcome(ctx context.Context, run *recordv1.Run, o *apiv1.Outcome) error {
	if o.GetPlan() != nil {
		if err := checkHooks(o); err != nil {
			return err
		}
		if err := p.Published.AddHooks(run, o.GetPlan()); err != nil {
			return err
		}
	}
	planned, err := p.Journal.Plan(ctx, run.GetId(), o.GetOrdinal())
	if err != nil {
		return err
	}
	ended, err := fold(planned, o)
	if err != nil {
		return err
	}
	outcome := queue.Outcome{Ordinal: o.GetOrdinal(), Copy: o.GetCopy(), Facts: o.GetFacts(), Reason: o.GetReason(), Spans: o.GetSpans(), Plan: o.GetPlan()}
	return p.Published.AddOutcome(run.GetId(), outcome, ended)
}

// GiveUp ends a run now, without the results that have not come.
func (p *Runs) GiveUp(ctx context.Context, run int64) error { return p.end(ctx, run, p.Now()) }

func (p *Runs) end(ctx context.Context, run int64, at time.Time) error {
	if err := p.Published.End(run, at, "the job that ran it has published no result"); err != nil {
		return err
	}
	return p.Executor.Finish(ctx, run)
}

// patience is how long after its longest wait a published run may still end.
const patience = 2 * duration.Day

// Tend is the chore that gives up on the runs whose jobs have died, and closes those that a crash here has left open.
func (p *Runs) Tend(ctx context.Context) error {
	ids, err := p.Published.OpenRuns(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		run, err := p.Runs.Get(ctx, id)
		if err != nil {
			return err
		}
		longest, err := p.Journal.LongestWait(ctx, id)
		if err != nil {
			return err
		}
		overdue := p.Now().Sub(run.GetSubmitted().AsTime()) > longest+patience
		if !overdue && !run.GetCancelled() && run.GetFinished() == nil {
			continue
		}
		if err := p.GiveUp(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
