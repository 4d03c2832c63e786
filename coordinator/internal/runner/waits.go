package runner

import (
	"context"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/record"
)

// timerGrace is how late a timer may be before the sweep takes it for lost.
const timerGrace = time.Second

// endWaits makes waiting scenarios ready: when their timers fire, or failing that in a sweep.
func (j *Job) endWaits(ctx context.Context) error {
	sweeps := time.Tick(j.Sweep)
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case first := <-j.clock.Fired():
			err = j.wakeUp(first)
		case <-sweeps:
			err = j.sweep()
		}
		if err != nil {
			return err
		}
		j.Nudge()
	}
}

func (j *Job) wakeUp(first record.Timer) error {
	fired := []record.Timer{first}
	for range len(j.clock.Fired()) {
		fired = append(fired, <-j.clock.Fired())
	}
	early, err := j.Store.Wake(j.Run.GetId(), fired, time.Now())
	for _, t := range early {
		// The clock of NATS is ahead of ours. It fires at once when ours has caught up.
		time.AfterFunc(time.Until(t.At), func() { j.clock.Arm(t) })
	}
	return err
}

func (j *Job) sweep() error {
	lost, err := j.Store.WakeOverdue(j.Run.GetId(), time.Now().Add(-timerGrace))
	if lost > 0 {
		j.clock.Suspect()
	}
	return err
}
