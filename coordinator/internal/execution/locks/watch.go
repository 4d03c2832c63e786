package locks

import (
	"slices"
	"time"
)

// watch is what one process has seen of the board over time. A ticket expires by the clock of the one who waits, so no two clocks must agree.
type watch struct {
	watchful bool
	beats    map[string]beat

	generation string
	entries    []entry
	// former holds the entries of the generation before, which ended at wiped.
	former []entry
	wiped  time.Time
}

type beat struct {
	count int64
	since time.Time
}

func (w *watch) see(b *board) {
	if b.Generation != w.generation && len(w.entries) > 0 {
		w.former = w.entries
		w.wiped = time.Now()
	}
	w.generation = b.Generation
	w.entries = slices.Clone(b.Entries)
	beats := map[string]beat{}
	for _, e := range b.Entries {
		last, known := w.beats[e.ID]
		if !known || last.count != e.Beat {
			last = beat{count: e.Beat, since: time.Now()}
		}
		beats[e.ID] = last
	}
	w.beats = beats
	w.former = slices.DeleteFunc(w.former, func(e entry) bool { return b.find(e.ID) >= 0 })
}

// silence is how long an entry has been seen without a renewal.
func (w *watch) silence(e entry) time.Duration { return time.Since(w.beats[e.ID].since) }

// interrupt starts every silence again: while Consul was away, nobody could renew.
func (w *watch) interrupt() { w.beats = nil }

// doze notes that this process has not looked for long.
func (w *watch) doze() {
	w.interrupt()
	w.watchful = false
}

func (w *watch) formerWithin(lease time.Duration) []entry {
	if time.Since(w.wiped) >= lease {
		return nil
	}
	return w.former
}
