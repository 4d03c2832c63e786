package runner

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/duration"
)

// StillRunning asks the instances of some overruns about them, all at once. It ends those
// whose handlers have returned or whose instances are gone, and returns the others.
func StillRunning(ctx context.Context, record Overruns, mesh *dispatch.Mesh, overruns []queue.Overrun) []queue.Overrun {
	ended := make([]bool, len(overruns))
	var asking sync.WaitGroup
	for i, overrun := range overruns {
		asking.Go(func() {
			if mesh.MayBeRunning(ctx, overrun.Address, overrun.Execution) {
				return
			}
			err := record.End(overrun)
			if err != nil {
				slog.Warn("cannot free what a handler has kept; trying again later", "run", overrun.Run, "error", err)
			}
			ended[i] = err == nil
		})
	}
	asking.Wait()
	var running []queue.Overrun
	for i, overrun := range overruns {
		if !ended[i] {
			running = append(running, overrun)
		}
	}
	return running
}

// askEvery is the pause between two questions about one overrun.
const askEvery = 200 * time.Millisecond

// blockers watches the overruns that are in a job's way. Its scenarios share the questions to
// an instance and the time that they have waited, so that a hundred do not each wait in full.
type blockers struct {
	asking singleflight.Group

	mu    sync.Mutex
	known map[string]*blocker
}

type blocker struct {
	// met is when it first kept a scenario waiting, and running when it was last found to be there.
	met, running time.Time
}

// blocksTooLong returns at once. It says whether an overrun has been in the way for the run's team-wait, and was still there after that.
func (j *Job) blocksTooLong(ctx context.Context, overrun queue.Overrun) bool {
	name := overrun.Execution.GetStartupId() + " " + overrun.Execution.GetId()
	j.blockers.mu.Lock()
	defer j.blockers.mu.Unlock()
	if j.blockers.known == nil {
		j.blockers.known = map[string]*blocker{}
	}
	o := j.blockers.known[name]
	if o == nil {
		o = &blocker{met: time.Now()}
		j.blockers.known[name] = o
	}
	if time.Since(o.running) >= askEvery {
		j.blockers.asking.DoChan(name, func() (any, error) {
			j.ask(ctx, overrun, o)
			return nil, nil
		})
	}
	fresh := time.Since(o.running) < freshFor
	return fresh && !o.running.Before(o.met.Add(j.Run.GetTeamWait().AsDuration()))
}

// freshFor is how long a scenario may be given up on the strength of one answer. A silent instance gives one every two seconds.
const freshFor = 3 * time.Second

func (j *Job) ask(ctx context.Context, overrun queue.Overrun, o *blocker) {
	defer j.Nudges.Send()
	running := StillRunning(ctx, j.record.Overruns, j.Copies[0].Mesh, []queue.Overrun{overrun})
	if len(running) == 0 {
		return
	}
	j.blockers.mu.Lock()
	defer j.blockers.mu.Unlock()
	o.running = time.Now()
}

// dropStalled gives up the scenarios that an overrun has kept from their locks for too long.
func (j *Job) dropStalled(ctx context.Context, stalls []queue.Stall) error {
	for _, stall := range stalls {
		tooLong := j.blocksTooLong(ctx, stall.By)
		if !tooLong || stall.Avoidable {
			continue
		}
		what := "a lock"
		if stall.Row {
			what = "a row of test data"
		}
		if err := j.record.Overruns.DropStalled(j.Run.GetId(), stall, j.keptBy(what, stall.By)); err != nil {
			return err
		}
		j.Nudges.Send()
	}
	return nil
}

func (j *Job) keptBy(what string, overrun queue.Overrun) string {
	return fmt.Sprintf("for %s, %s was kept by %s, which has overrun and may still be running. If you know that it does nothing more, 'stepmesh release %d' frees it",
		duration.Format(j.Run.GetTeamWait().AsDuration()), what, overrun.Describe(j.Run.GetProject()), overrun.Run)
}
