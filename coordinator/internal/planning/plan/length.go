package plan

import (
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Waiting returns how long a scenario of a run may wait in all, if its steps take no time.
func Waiting(p *recordv1.Plan, run *recordv1.Run) (time.Duration, error) {
	start := run.GetSubmitted().AsTime()
	end := start
	for _, step := range p.GetSteps() {
		var err error
		end, _, err = EndOfWaits(Waits(step), end, run)
		if err != nil {
			return 0, err
		}
	}
	return end.Sub(start), nil
}

// EndOfWaits returns when some waits are over, one after the other, and whether the run has cut any of them short.
func EndOfWaits(waits []*recordv1.Wait, start time.Time, run *recordv1.Run) (end time.Time, cut bool, err error) {
	end = start
	for _, w := range waits {
		written, err := wait.ClockOf(run).End(w, end)
		if err != nil {
			return time.Time{}, false, err
		}
		end = end.Add(Allowed(written.Sub(end), run))
		cut = cut || end.Before(written)
	}
	return end, cut, nil
}

// Allowed returns how much of one wait a run sits out.
func Allowed(written time.Duration, run *recordv1.Run) time.Duration {
	if run.GetCutWaits() == nil {
		return written
	}
	return min(written, run.GetCutWaits().AsDuration())
}

// Length counts steps, without hooks.
func Length(steps []*recordv1.Step) int {
	n := 0
	for _, step := range steps {
		if !IsHook(step) {
			n++
		}
	}
	return n
}
