package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/app"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/record"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/duration"
)

// maxWaitNotes bounds the waits that are told of one by one. The progress line covers the rest.
const maxWaitNotes = 30

// follower shows a run as it goes.
type follower struct {
	*output
	run       *recordv1.Run
	zone      *time.Location
	waitNotes int
	// heldUp holds when each reason was last told.
	heldUp map[string]time.Time
}

// follow executes a run to its end. The end of cancel cancels it, and the end of ctx leaves it for a resume.
func follow(cancel, ctx context.Context, c *console, x *app.Execution) error {
	defer x.Leave()
	run, err := x.Run(ctx)
	if err != nil {
		return err
	}
	f := &follower{output: newOutput(c, run), run: run, heldUp: map[string]time.Time{}}
	if f.zone, err = wait.Zone(run.GetTimeZone()); err != nil {
		return err
	}
	if err := f.drive(cancel, ctx, x); err != nil {
		return fmt.Errorf("%w\nRun %d is not finished; 'stepmesh resume' goes on with it", err, run.GetId())
	}
	if logs := x.Stop(f.failed); logs != "" {
		c.note("The services' logs are in " + logs)
	}
	if run, err = x.Run(ctx); err == nil {
		err = f.finish(run, func() (report.Record, error) { return x.Record(ctx) })
	}
	if err = errors.Join(err, x.Close()); err != nil {
		return err
	}
	return f.verdict()
}

func (f *follower) drive(cancel, ctx context.Context, x *app.Execution) error {
	defer context.AfterFunc(cancel, func() {
		f.console.note("Cancelling, and cleaning up. Press Ctrl-C again to leave that to 'stepmesh resume'.")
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

// Waiting says when a scenario's wait will end.
func (f *follower) Waiting(s *recordv1.Scenario) {
	steps := engine.Last(s.GetAttempts()).GetSteps()
	step := steps[slices.IndexFunc(steps, func(step *recordv1.StepRecord) bool { return step.GetEnded() == nil })]
	verb, until := "waits", step.GetDue().AsTime()
	if within := step.GetStep().GetWait().GetWithin(); within != nil {
		verb, until = "keeps trying", step.GetReached().AsTime().Add(within.AsDuration())
	}
	if len(step.GetTries()) > 1 || f.waitNotes == maxWaitNotes {
		return
	}
	f.waitNotes++
	f.console.note(fmt.Sprintf("%s: %s until %s: %s",
		report.Place(s.GetPlan(), step.GetStep().GetLine()), verb, f.when(until), report.Line(engine.StepTitle(step.GetStep()))))
}

// HeldUp tells of a team that is out of reach, once for all the steps that meet it.
func (f *follower) HeldUp(p *recordv1.Plan, reason string) {
	patience := f.run.GetTeamWait().AsDuration()
	if time.Since(f.heldUp[reason]) > patience+time.Minute {
		f.heldUp[reason] = time.Now()
		f.console.note(fmt.Sprintf("%s: %s. Waiting up to %s for it.", report.Place(p, 0), reason, duration.Format(patience)))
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
func (f *follower) showProgress(ctx context.Context, x *app.Execution) {
	defer f.console.status("")
	every := 10 * time.Second
	if f.console.live {
		every = 500 * time.Millisecond
	}
	var last record.Progress
	for pause := every; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		p, err := x.Progress(ctx)
		// Counting a very large run takes a while, and must stay a small share of the time.
		pause = max(every, 100*time.Since(began))
		if f.console.live && err == nil {
			f.console.status(f.progressLine(p))
		} else if p != last && err == nil {
			f.console.note(f.progressLine(p))
		}
		last = p
	}
}

func (f *follower) progressLine(p record.Progress) string {
	parts := []string{fmt.Sprintf("%d of %s done", p.Done, report.Count(p.Total, "scenario"))}
	if p.Running > 0 {
		parts = append(parts, fmt.Sprintf("%d running", p.Running))
	}
	if p.Waiting > 0 && !p.NextWake.IsZero() {
		parts = append(parts, fmt.Sprintf("%d waiting, the first until %s", p.Waiting, f.when(p.NextWake)))
	}
	return strings.Join(parts, ", ")
}
