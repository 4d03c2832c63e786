package engine_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
)

// instances plays a team whose instances run each id once, and may die at any time.
type instances struct {
	random  *rand.Rand
	current int
	results map[string][]string
	// ran counts, by attempt and step, how often a handler was entered.
	ran map[string]int
}

func (w *instances) execute(call engine.Call, position int) engine.Event {
	x := call.Sent.Execution
	if x.StartupId != strconv.Itoa(w.current) && call.First {
		return engine.NotStarted{}
	}
	if x.StartupId != strconv.Itoa(w.current) {
		return engine.Lost{}
	}
	key := x.StartupId + x.Id
	if w.results[key] == nil {
		w.results[key] = []string{[]string{"passed", "passed", "passed", "failed"}[w.random.IntN(4)], "!n=" + strconv.Itoa(w.random.Int())}
		if call.Request.DefinitionId != "it checks" {
			w.ran[call.Request.Scenario.Id+"/"+strconv.Itoa(position)]++
		}
	}
	return answer(w.results[key])
}

func TestNoStepRunsTwiceAndNoWaitEndsEarly(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := newDriver(t, []string{"it pays", "after 1 minute it pays", "within 1 second it checks", "it checks", "it pays"}, "@hooks")
		d.run.Retry = 2
		w := &instances{random: random, results: map[string][]string{}, ran: map[string]int{}}
		event := engine.Event(engine.Proceed{})
		for turns := 0; event != nil; turns++ {
			require.Less(t, turns, 5000, "seed %d does not end", seed)
			event = w.respond(t, d, d.handle(event))
			switch chance := random.IntN(100); {
			case event == nil:
			case chance < 15:
				d.crash()
				event = engine.Proceed{}
			case chance < 19:
				w.current++
			case chance < 20:
				d.state.Cancel()
			}
		}
		for step, n := range w.ran {
			require.Equal(t, 1, n, "seed %d ran %s again", seed, step)
		}
		require.True(t, proto.Equal(d.state.Scenario(), d.view()), "seed %d: the journal gives another scenario", seed)
	}
}

func (w *instances) respond(t *testing.T, d *driver, effect engine.Effect) engine.Event {
	switch e := effect.(type) {
	case engine.Route:
		return engine.Routed{StartupID: strconv.Itoa(w.current)}
	case engine.Pause:
		// Half of the timers fire early.
		d.now = e.Until.Add(-time.Duration(w.random.IntN(2)) * time.Millisecond)
		return engine.Proceed{}
	case engine.Call:
		steps := view.Last(d.state.Scenario().Attempts).Steps
		position := d.state.Cursor()
		if after := steps[position].Step.Wait.GetAfter(); after != nil {
			require.GreaterOrEqual(t, d.now.Sub(steps[position-1].Ended.AsTime()), after.AsDuration())
		}
		return w.execute(e, position)
	}
	return nil
}
