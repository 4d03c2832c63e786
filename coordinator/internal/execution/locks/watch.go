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
	// stored is the board at the end of the latest look.
	stored *board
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
		beats[e.ID] = w.beat(e.ID, e.Beat)
	}
	for _, by := range b.Borrowers {
		beats[by.ID] = w.beat(by.ID, by.Beat)
	}
	w.beats = beats
	w.former = slices.DeleteFunc(w.former, func(e entry) bool { return b.find(e.ID) >= 0 })
}

func (w *watch) beat(id string, count int64) beat {
	if last, known := w.beats[id]; known && last.count == count {
		return last
	}
	return beat{count: count, since: time.Now()}
}

// silence is how long an entry or a borrower has been seen without a renewal.
func (w *watch) silence(id string) time.Duration {
	last, known := w.beats[id]
	if !known {
		return 0
	}
	return time.Since(last.since)
}

// remember notes a board that this process has stored, or has found nothing to change in.
func (w *watch) remember(b *board) { w.stored = b }

// formerBorrowers returns those of the board before b, if Consul has lost that while this process had it in sight.
func (w *watch) formerBorrowers(b *board) []*borrower {
	if !w.watchful || w.stored == nil || w.stored.Generation == b.Generation {
		return nil
	}
	return w.stored.Borrowers
}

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
