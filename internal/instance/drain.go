package instance

import "time"

// BeginDrain refuses, from now on, the scenarios whose state is not held here.
func (s *Service) BeginDrain() { s.draining.Store(true) }

// Drain lets the scenarios with state here end, for up to patience. It then waits until
// every execution has a result, and gives those as long again to be committed.
func (s *Service) Drain(patience time.Duration) {
	s.BeginDrain()
	until(time.After(patience), func() bool { return !s.steps.Open() })
	s.Close()
	until(nil, func() bool {
		unanswered, _ := s.ledger.load()
		return unanswered == 0
	})
	until(time.After(patience), func() bool {
		_, kept := s.ledger.load()
		return kept == 0
	})
}

// Close starts no handler from now on. The service still answers.
func (s *Service) Close() { s.closed.Store(true) }

// Idle says that no handler is running, not even an abandoned one.
func (s *Service) Idle() bool { return s.ledger.idle() }

// AwaitIdle returns once the last handler has.
func (s *Service) AwaitIdle() { until(nil, s.Idle) }

func until(deadline <-chan time.Time, reached func() bool) {
	for !reached() {
		select {
		case <-deadline:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}
