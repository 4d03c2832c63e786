package timers_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/timers"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

func TestTimersThatComeWhileTheClockStartsDoNotStartItAgain(t *testing.T) {
	bus := timers.NewBus("", t.TempDir())
	defer bus.Close()
	started := make(chan *timers.Clock, 1)
	looks := 0
	timer := queue.Timer{Run: 1, Ordinal: 2, Version: 3, At: time.Now().Add(time.Second).Round(0)}
	clock := bus.Clock(t.Context(), "run", false, func(context.Context) ([]queue.Timer, error) {
		looks++
		if looks == 1 {
			(<-started).Arm(timer)
		}
		return []queue.Timer{timer}, nil
	})
	started <- clock
	assert.Equal(t, timer, <-clock.Fired())
	clock.Close(true)
	assert.Equal(t, 2, looks, "one look before it listens, and one after")
}
