package chores

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAChoreIsRepeatedThoughItFailsUntilTheGroupStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := NewGroup()
		var done atomic.Int32
		group.Every(time.Minute, "sweeping", func(context.Context) error {
			done.Add(1)
			return errors.New("no broom")
		})
		time.Sleep(150 * time.Second)
		group.Stop()
		group.Wait()
		assert.EqualValues(t, 3, done.Load())
	})
}

func TestANamedChoreRunsOneAtATimeAndPausesAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := NewGroup()
		var started atomic.Int32
		tryAfter := func(d time.Duration) int32 {
			time.Sleep(d)
			group.Once("warming", time.Minute, func(context.Context) error {
				started.Add(1)
				time.Sleep(10 * time.Second)
				return errors.New("cold")
			})
			synctest.Wait()
			return started.Load()
		}
		assert.EqualValues(t, 1, tryAfter(0))
		assert.EqualValues(t, 1, tryAfter(5*time.Second), "it is under way")
		assert.EqualValues(t, 1, tryAfter(time.Minute), "it failed 55 seconds ago")
		assert.EqualValues(t, 2, tryAfter(6*time.Second))
		group.Stop()
		group.Wait()
	})
}
