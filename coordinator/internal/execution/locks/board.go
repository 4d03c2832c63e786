// Package locks makes @lock, @exclusive and loans of test data hold across the records that share an environment.
//
// A record has a ticket for each set of locks that its scenarios hold or ask for. The tickets of all
// records stand on one board, in the order in which they were asked for. A ticket is for a whole set,
// so there is no deadlock. A [Keeper] keeps a record's tickets and the board in step.
//
// The board also has each row of test data that is lent, out or used up. A scenario gets its rows there under a reservation.
//
// The package reaches the board and the record only through [Key] and [Tickets].
package locks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

// board is the value of an environment's key.
type board struct {
	// Generation changes when Consul has lost the board.
	Generation string  `json:"generation"`
	Entries    []entry `json:"tickets"`
	// Granted holds each lock that was granted in this generation, and "" for scenarios with none.
	// Past maxGranted it has only @exclusive, which stands for them all.
	Granted []plan.Locks `json:"granted"`
	rowBoard
}

const maxGranted = 500

// entry is a ticket as the other records see it.
type entry struct {
	ID    string     `json:"id"`
	Locks plan.Locks `json:"locks"`
	Held  bool       `json:"held"`
	// Who is for people.
	Who string `json:"who"`
	// Wakes is when the last wait under it ends.
	Wakes int64 `json:"wakes"`
	// Beat goes up with each renewal, and Renewed is when that was by its holder's clock.
	Beat    int64     `json:"beat"`
	Renewed time.Time `json:"renewed"`
	// Overruns holds the handlers under it that may still be running. Ended says that no scenario has it any more.
	Overruns []queue.Handler `json:"overruns,omitempty"`
	Ended    bool            `json:"ended,omitempty"`
}

func parseBoard(value []byte) (*board, error) {
	if len(value) == 0 {
		return &board{Generation: rand.Text()}, nil
	}
	b := &board{}
	if err := json.Unmarshal(value, b); err != nil {
		return nil, fmt.Errorf("the environment's key for locks holds something else; delete it: %w", err)
	}
	return b, nil
}

// reading is the board as it was read, to be changed and stored.
type reading struct {
	*board
	value   []byte
	version uint64
}

func readBoard(ctx context.Context, key Key) (reading, error) {
	value, version, err := key.Read(ctx)
	if err != nil {
		return reading{}, boardError{err}
	}
	b, err := parseBoard(value)
	return reading{b, value, version}, err
}

// swap stores the board if it has changed. With prove it does so anyway, to show that nobody else has changed it.
func (r reading) swap(ctx context.Context, key Key, prove bool) (swapped bool, err error) {
	changed, err := json.Marshal(r.board)
	if err != nil {
		return false, err
	}
	if !prove && bytes.Equal(changed, r.value) {
		return true, nil
	}
	swapped, err = key.Swap(ctx, changed, r.version)
	if err != nil {
		return false, boardError{err}
	}
	return swapped, nil
}

// maxSwaps bounds the tries of one look at a board that others keep changing.
const maxSwaps = 20

func untilSwapped(try func() (done bool, err error)) error {
	for range maxSwaps {
		done, err := try()
		if done || err != nil {
			return err
		}
	}
	return errors.New("waits for its turn to change the locks in Consul")
}

func (b *board) find(id string) int {
	return slices.IndexFunc(b.Entries, func(e entry) bool { return e.ID == id })
}

func (b *board) noteGrant(locks plan.Locks) {
	for name := range strings.SplitSeq(string(locks), " ") {
		if !slices.Contains(b.Granted, plan.Locks(name)) {
			b.Granted = append(b.Granted, plan.Locks(name))
		}
	}
	if len(b.Granted) > maxGranted || slices.Contains(b.Granted, plan.Exclusive) {
		b.Granted = []plan.Locks{plan.Exclusive}
	}
}

func conflict(a, b plan.Locks) bool { return a.Conflict(b) != "" }

// lastHolder returns the holder in the way of some locks whose waits end last, or nil.
func lastHolder(entries []entry, locks plan.Locks) *entry {
	var last *entry
	for i, e := range entries {
		if e.Held && conflict(locks, e.Locks) && (last == nil || e.Wakes > last.Wakes) {
			last = &entries[i]
		}
	}
	return last
}

// horizon returns the earliest time at which one of the rivals that wait for some locks could begin, and who that is.
// A scenario may pass them if its own waits end before then.
func (b *board) horizon(locks plan.Locks, rivals []entry) (at int64, reason string) {
	at = queue.Uncontested
	for _, rival := range rivals {
		if rival.Held || !conflict(locks, rival.Locks) {
			continue
		}
		var begins int64
		if holder := lastHolder(b.Entries, rival.Locks); holder != nil {
			begins = holder.Wakes
		}
		if begins < at {
			at = begins
			reason = queue.BlockedBy(locks, rival.Locks, rival.Who, false)
		}
	}
	return at, reason
}

func named(locks plan.Locks) plan.Locks { return cmp.Or(locks, "its place beside @exclusive") }
