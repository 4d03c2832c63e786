package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// scheduler runs one event at a time, and lets the real code come to rest after each.
//
// Only its goroutine draws random numbers, writes the transcript or touches the simulated world.
// Every other goroutine reaches those through submit. That is why a seed reproduces.
type scheduler struct {
	random *rand.Rand
	began  time.Time
	// events is in the order of time.
	events     []event
	played     int
	transcript []string

	mu        sync.Mutex
	submitted []submission
	arrived   chan struct{}
}

type event struct {
	at time.Time
	do func()
}

type submission struct {
	key string
	do  func()
}

func newScheduler(seed uint64) *scheduler {
	return &scheduler{random: rand.New(rand.NewPCG(seed, 0)), began: time.Now(), arrived: make(chan struct{}, 1)}
}

// submit has the scheduler call do, which may plan events but must wake no goroutine.
// Go does not say in which order goroutines get here, so those of one moment are sorted by their keys.
func (s *scheduler) submit(key string, do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.submitted = append(s.submitted, submission{key, do})
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

// after plans an event. Up to two milliseconds are added, which orders events by the
// seed, and keeps the timers that the real code sets from falling on one instant.
func (s *scheduler) after(d time.Duration, do func()) {
	at := time.Now().Add(max(d, 0) + s.between(time.Microsecond, 2*time.Millisecond))
	i, _ := slices.BinarySearchFunc(s.events, at, func(e event, at time.Time) int { return e.at.Compare(at) })
	s.events = slices.Insert(s.events, i, event{at, do})
}

// playUntil needs an event to be planned for as long as stop is false.
func (s *scheduler) playUntil(stop func() bool) {
	for {
		synctest.Wait()
		s.takeSubmissions()
		if stop() {
			return
		}
		next := s.events[0]
		if time.Now().Before(next.at) {
			select {
			case <-time.After(time.Until(next.at)):
			case <-s.arrived:
			}
			continue
		}
		s.events = s.events[1:]
		s.played++
		next.do()
	}
}

func (s *scheduler) takeSubmissions() {
	s.mu.Lock()
	batch := s.submitted
	s.submitted = nil
	s.mu.Unlock()
	slices.SortStableFunc(batch, func(a, b submission) int { return cmp.Compare(a.key, b.key) })
	for _, submitted := range batch {
		submitted.do()
	}
}

func (s *scheduler) log(who, format string, args ...any) {
	s.transcript = append(s.transcript, fmt.Sprintf("%10.6f  %-12s %s", time.Since(s.began).Seconds(), who, fmt.Sprintf(format, args...)))
}

func (s *scheduler) chance(p float64) bool { return s.random.Float64() < p }

func (s *scheduler) between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.random.Int64N(int64(most-least)))
}

func pick[T any](s *scheduler, choices ...T) T { return choices[s.random.IntN(len(choices))] }
