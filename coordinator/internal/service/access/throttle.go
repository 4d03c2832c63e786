package access

import (
	"maps"
	"sync"
	"time"
)

// throttle limits wrong guesses: some at once, and then one for each interval. It is safe for concurrent use.
type throttle struct {
	Burst    int
	Interval time.Duration

	mu sync.Mutex
	// paidUp holds when each key's guesses will have been forgotten.
	paidUp map[string]time.Time
	swept  time.Time
}

// Try counts a guess before it is judged, so that many at once do not slip through. It returns how long to wait, or 0.
func (t *throttle) Try(key string, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.paidUp == nil {
		t.paidUp = map[string]time.Time{}
	}
	if now.Sub(t.swept) > time.Minute {
		t.swept = now
		maps.DeleteFunc(t.paidUp, func(_ string, at time.Time) bool { return at.Before(now) })
	}
	debt := max(0, t.paidUp[key].Sub(now)) + t.Interval
	if over := debt - time.Duration(t.Burst)*t.Interval; over > 0 {
		return over
	}
	t.paidUp[key] = now.Add(debt)
	return 0
}

// Forgive takes back a guess that was right.
func (t *throttle) Forgive(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.paidUp[key] = t.paidUp[key].Add(-t.Interval)
}
