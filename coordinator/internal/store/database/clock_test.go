package database

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheMachinesClockIsFollowedThroughASuspendAndNotThroughAStep(t *testing.T) {
	start := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	machine := reading{wall: start}
	uptime := time.Hour
	clock := newSteadyClock(func() reading { return machine }, func() time.Duration { return uptime })
	var passed time.Duration
	for _, change := range []struct{ awake, asleep, step time.Duration }{
		{awake: time.Second},
		{awake: time.Second, step: time.Minute},
		{asleep: 8 * time.Hour},
		{awake: time.Second, step: -time.Hour},
		{asleep: time.Hour, step: time.Minute},
		{awake: time.Second},
	} {
		passed += change.awake + change.asleep
		uptime += change.awake + change.asleep
		machine.awake += change.awake
		machine.wall = machine.wall.Add(change.awake + change.asleep + change.step)
		assert.Equal(t, passed, clock.now().Sub(start), change)
	}
	clock.followSteps()
	assert.Equal(t, machine.wall, clock.now())
}
