package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/local"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxWaitNotes bounds the waits that are told of one by one. The progress line covers the rest.
const maxWaitNotes = 30

// follower shows a run as it goes.
type follower struct {
	*output
	holds     heldRun
	run       *recordv1.Run
	zone      *time.Location
	waitNotes int
	// heldUp holds when each reason was last told.
	heldUp map[string]time.Time
	// prompt is nil unless a person can answer about holds.
	prompt *prompt
}

// execution is a run that goes on, here or on a shared coordinator.
type execution interface {
	Summary(context.Context) (*apiv1.RunSummary, error)
	Cancel() error
	Groups(context.Context) ([]*apiv1.ErrorGroup, error)
	Drive(context.Context, local.Watcher) error
	Report(ctx context.Context, w io.Writer, format string) error
}

func newFollower(h heldRun, reports []*recordv1.Report) (*follower, error) {
	run := h.run
	zone, err := wait.Zone(run.GetTimeZone())
	if err != nil {
		return nil, err
	}
	if run.GetLoad() != nil {
		reports = nil
	}
	return &follower{output: newOutput(h.console, reports), holds: h, run: run, zone: zone, heldUp: map[string]time.Time{}}, nil
}

// followOwn executes a run to its end. The end of cancel cancels it, and the end of ctx leaves it for a resume.
func followOwn(cancel, ctx context.Context, c *console, s *settings, here *wiring.Coordinator, x *local.Execution, load *loadFlags) error {
	defer x.Leave()
	run, err := x.Run(ctx)
	if err != nil {
		return err
	}
	f, err := newFollower(heldRun{console: c, from: here.API, run: run, settings: s}, run.GetLaunch().GetReports())
	if err != nil {
		return err
	}
	publishRest := publishing(ctx, c, here, run.GetId(), run.GetLaunch())
	stopTelling := here.HoldNotices.Attend(run)
	stopOffering := f.offerChoices(access.Direct(ctx))
	err = f.drive(cancel, ctx, x, "'stepmesh resume'")
	stopOffering()
	stopTelling()
	if err != nil {
		return fmt.Errorf("%w\nRun %d is not finished; 'stepmesh resume' goes on with it", err, run.GetId())
	}
	x.Stop(ctx, f.troubled, c.note)
	f.warnOfOverruns(ctx, x)
	// The run has finished, so it is published and closed though a report cannot be written.
	writeSummaries := f.putOffSummaries(here)
	summary, reportErr := f.conclude(ctx, x)
	publishErr := publishRest()
	summariesErr := writeSummaries(ctx)
	closeErr := x.Close(ctx)
	if err := errors.Join(reportErr, publishErr, summariesErr, closeErr); err != nil {
		return err
	}
	defer here.Notices.Deliver(ctx)
	if run.GetLoad() != nil {
		return f.concludeLoad(access.Direct(ctx), x, here.API, load)
	}
	return exitOf(summary)
}

func (f *follower) warnOfOverruns(ctx context.Context, x *local.Execution) {
	overruns, _ := x.Overruns(ctx)
	for _, o := range overruns[:min(len(overruns), maxWaitNotes)] {
		f.console.note(report.Line(fmt.Sprintf("%s: a handler of team %s may still be running. Until it returns, it keeps the scenario's locks and its place under the team's cap.",
			o.GetPlace(), o.GetTeam())))
	}
}

// concludeLoad lets the thresholds decide.
func (f *follower) concludeLoad(ctx context.Context, x execution, from *api.Services, load *loadFlags) error {
	if groups, err := x.Groups(ctx); err == nil && len(groups) > 0 {
		f.console.note(report.Style(false).Groups(groups, true))
	}
	return load.show(ctx, f.console, from, f.run.GetId())
}

// conclude writes the summary and the reports of a run that has finished.
func (f *follower) conclude(ctx context.Context, x execution) (*apiv1.RunSummary, error) {
	summary, err := x.Summary(ctx)
	if err != nil {
		return nil, err
	}
	var groups []*apiv1.ErrorGroup
	if f.troubled {
		groups, err = x.Groups(ctx)
		if err != nil {
			return nil, err
		}
	}
	write := func(w io.Writer, format string) error { return x.Report(ctx, w, format) }
	if err := f.finish(summary, groups, write); err != nil {
		return nil, err
	}
	return summary, nil
}

func (f *follower) drive(cancel, ctx context.Context, x execution, successor string) error {
	defer context.AfterFunc(cancel, func() {
		f.console.note("Cancelling, and cleaning up. Press Ctrl-C again to leave that to " + successor + ".")
		if err := x.Cancel(); err != nil {
			f.console.note("The run could not be cancelled: " + err.Error())
		}
	})()
	var progress sync.WaitGroup
	showing, stop := context.WithCancel(ctx)
	progress.Go(func() { f.showProgress(showing, x) })
	defer progress.Wait()
	defer stop()
	return x.Drive(ctx, f)
}

// offerChoices lets a person at a terminal decide about holds, until stop is called.
// It listens from the start of the run, so that nothing which was typed ahead answers a later hold.
func (f *follower) offerChoices(ctx context.Context) (stop func()) {
	p := &prompt{console: f.console, decide: f.holds.decide, held: map[uint32]*recordv1.Scenario{}}
	if f.run.GetHold() == nil || !f.console.listen(func(line string) { p.take(ctx, line) }) {
		return func() {}
	}
	f.prompt = p
	return f.console.stopListening
}

// Ended shows a scenario that has ended.
func (f *follower) Ended(s *recordv1.Scenario) {
	f.withdrawChoices(s)
	f.output.Ended(s)
}

func (f *follower) withdrawChoices(s *recordv1.Scenario) {
	if f.prompt != nil {
		f.prompt.withdraw(s.GetPlan().GetOrdinal(), math.MaxUint32)
	}
}

func (f *follower) showHold(s *recordv1.Scenario) {
	f.console.note(report.Style(false).Held(s, f.when(s.GetHold().GetUntil().AsTime())) + "\n" + f.holds.advice(s))
	if f.prompt != nil {
		f.prompt.offer(s)
	}
}

// Waiting says when a scenario's wait will end, or why it is held.
func (f *follower) Waiting(s *recordv1.Scenario) {
	if s.GetHold() != nil {
		f.showHold(s)
		return
	}
	f.withdrawChoices(s)
	steps := view.Last(s.GetAttempts()).GetSteps()
	step := view.Current(s)
	if step.GetDue() == nil {
		// It has gone on since it was seen to wait.
		return
	}
	verb := "waits"
	until := step.GetDue().AsTime()
	if deadline := view.Deadline(f.run, steps, step); deadline != nil {
		verb = "keeps trying"
		until = deadline.AsTime()
	}
	if view.Tries(step) > 1 || f.waitNotes == maxWaitNotes || f.run.GetLoad() != nil {
		return
	}
	f.waitNotes++
	f.console.note(fmt.Sprintf("%s: %s until %s: %s",
		plan.StepPlace(s.GetPlan(), step.GetStep()), verb, f.when(until), report.Line(view.FullTitle(step.GetStep()))))
}

// HeldUp tells of each reason once, for all the scenarios that meet it for as long as it lasts.
func (f *follower) HeldUp(h *apiv1.Holdup) {
	told := time.Since(f.heldUp[h.GetReason()]) < f.run.GetTeamWait().AsDuration()+time.Minute
	if !told && len(f.heldUp) >= maxWaitNotes {
		return
	}
	f.heldUp[h.GetReason()] = time.Now()
	if !told {
		f.console.note(fmt.Sprintf("%s: %s.", h.GetPlace(), h.GetReason()))
	}
}

func (f *follower) when(t time.Time) string {
	layout := "15:04:05 MST"
	if t.In(f.zone).Format(time.DateOnly) != time.Now().In(f.zone).Format(time.DateOnly) {
		layout = "Mon 2 Jan " + layout
	}
	return fmt.Sprintf("%s (in %s)", t.In(f.zone).Format(layout), duration.Format(max(0, time.Until(t))))
}

// showProgress redraws a line on a terminal. Elsewhere it adds one now and then, if anything has changed.
func (f *follower) showProgress(ctx context.Context, x execution) {
	defer f.console.status("")
	every := 10 * time.Second
	if f.console.live {
		every = 500 * time.Millisecond
	}
	var last *apiv1.Progress
	pause := every
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		summary, err := x.Summary(ctx)
		p := summary.GetProgress()
		// Counting a very large run takes a while, and must stay a small share of the time.
		pause = max(every, 100*time.Since(began))
		if err != nil {
			continue
		}
		if f.console.live {
			f.console.status(f.progressLine(p))
		} else if !proto.Equal(p, last) {
			f.console.note(f.progressLine(p))
		}
		last = p
	}
}

func (f *follower) progressLine(p *apiv1.Progress) string {
	parts := []string{fmt.Sprintf("%d of %s done", p.GetDone(), report.Count(int(p.GetTotal()), "scenario"))}
	if p.GetRunning() > 0 {
		parts = append(parts, fmt.Sprintf("%d running", p.GetRunning()))
	}
	if p.GetHeld() > 0 {
		parts = append(parts, fmt.Sprintf("%d held", p.GetHeld()))
	}
	if p.GetWaiting() > p.GetHeld() {
		parts = append(parts, fmt.Sprintf("%d waiting", p.GetWaiting()-p.GetHeld()))
	}
	if p.GetWaiting() > 0 && p.GetNextWake() != nil {
		parts = append(parts, "the first until "+f.when(p.GetNextWake().AsTime()))
	}
	for _, h := range p.GetHoldups()[:min(len(p.GetHoldups()), 1)] {
		parts = append(parts, report.Line(h.GetPlace()+": "+h.GetReason()))
	}
	return strings.Join(parts, ", ")
}
