package local

import (
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/tracing"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Watcher hears of a run as it goes, from one goroutine at a time.
type Watcher interface {
	// Ended is called once for each of the run's scenarios, also those that an earlier process ended.
	Ended(*recordv1.Scenario)
	// Waiting is called when a scenario pauses, or is held after a failure.
	Waiting(*recordv1.Scenario)
	// HeldUp says why a scenario is taking longer than it should. It may say so many times.
	HeldUp(*apiv1.Holdup)
}

// relay passes what the runner observes on to a watcher and the exporter of traces.
type relay struct {
	exporter *tracing.Exporter

	mu      sync.Mutex
	watcher Watcher
	told    map[uint32]bool
}

func (r *relay) Rested(s *recordv1.Scenario) {
	r.exporter.Note(s.GetPlan().GetOrdinal())
	r.tell(s)
}

func (r *relay) tell(s *recordv1.Scenario) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.GetPhase() == recordv1.Phase_PHASE_DONE {
		r.told[s.GetPlan().GetOrdinal()] = true
		r.watcher.Ended(s)
	} else {
		r.watcher.Waiting(s)
	}
}

func (r *relay) HeldUp(h *apiv1.Holdup) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watcher.HeldUp(h)
}
