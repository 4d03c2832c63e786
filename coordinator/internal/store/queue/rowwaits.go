package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Shortage is the scenarios of a run with the same requests, which only rows that are out, used up or not in the file could meet.
type Shortage struct {
	kind   kind
	reason string
}

// Kind tells the shortages of a run apart, from turn to turn.
func (s Shortage) Kind() uint32 { return s.kind.borrows }

// DropShort ends the scenarios of a shortage as not run.
func (q *Queue) DropShort(run int64, shortage Shortage) error {
	return q.db.Decisions.Write(func(tx *database.Tx) error { return dropKind(tx, run, shortage.kind, shortage.reason) })
}

func (a *arbiter) short(p party, reason string) choice {
	a.Shortages = append(a.Shortages, Shortage{p.kind, reason})
	return choice{reason: reason, at: never}
}

// keepShortagesOfAllCopies drops those that another copy of the environment may still meet, and leaves one of each other.
func (t *claimer) keepShortagesOfAllCopies() {
	copies := map[kind]int{}
	var everywhere []Shortage
	for _, shortage := range t.Shortages {
		copies[shortage.kind]++
		if copies[shortage.kind] == t.copies {
			everywhere = append(everywhere, shortage)
		}
	}
	t.Shortages = everywhere
}

// borrower is a scenario that has rows, and waits.
type borrower struct {
	scenarioID
	wakes       int64
	held, trial bool
}

func (a *arbiter) readBorrowers() error {
	if a.borrowers != nil {
		return nil
	}
	all, err := database.SelectAll(context.Background(), a.tx, func(b *borrower) []any { return []any{&b.run, &b.ordinal, &b.wakes, &b.held, &b.trial} },
		`SELECT run, ordinal, wake_at, hold > 0, (SELECT trial FROM runs WHERE id = run) FROM scenarios
		WHERE `+sharesRows+` AND phase = $2 AND borrows > 0 AND wake_at IS NOT NULL`, a.environment, waiting)
	if err != nil {
		return err
	}
	a.borrowers = map[scenarioID]borrower{}
	for _, b := range all {
		a.borrowers[b.scenarioID] = b
	}
	return nil
}

// These stand for when a row comes free. They are all before the end of any wait.
const (
	freeNow int64 = iota
	onceItsScenarioEnds
	onceATrialYields
	onceAHandlerReturns
)

// comesFree ranks a row by how soon it may be lent. One for single use is not expected back.
func (a *arbiter) comesFree(row *stockRow) int64 {
	switch {
	case a.isFree(row):
		return freeNow
	case a.isOverrun(row):
		return onceAHandlerReturns
	case row.state != Lent || row.singleUse:
		return never
	}
	holder, waits := a.borrowers[row.holder]
	switch {
	case !waits:
		return onceItsScenarioEnds
	case holder.held && holder.trial:
		return onceATrialYields
	}
	return holder.wakes
}

// soonest returns the rows that would let some roles begin first, and the one of them that comes free last. They are nil if none ever would.
func soonest(roles []role, rank func(*stockRow) int64) (rows []*stockRow, last int) {
	limit := never
	before := func(row *stockRow) int64 {
		if rank(row) >= limit {
			return never
		}
		return rank(row)
	}
	for {
		sooner := assign(roles, before)
		if sooner == nil {
			return rows, last
		}
		rows = sooner
		last = 0
		for i, row := range rows {
			if rank(row) > rank(rows[last]) {
				last = i
			}
		}
		limit = rank(rows[last])
	}
}

// awaitRows says what a scenario waits for, when the free rows are not enough for it.
func (a *arbiter) awaitRows(p party, roles []role) (choice, error) {
	if err := a.readBorrowers(); err != nil {
		return choice{}, err
	}
	rows, last := soonest(roles, a.comesFree)
	if rows == nil {
		return a.short(p, a.describeShortage(roles)), nil
	}
	if slices.ContainsFunc(rows, func(row *stockRow) bool { return a.comesFree(row) == onceATrialYields }) {
		if err := a.yieldRows(rows); err != nil {
			return choice{}, err
		}
	}
	if i := slices.IndexFunc(rows, a.isOverrun); i >= 0 {
		return a.awaitOverrun(p, roles, i, rows[i])
	}
	holder, err := a.name(party{run: rows[last].holder.run, ordinal: rows[last].holder.ordinal})
	if err != nil {
		return choice{}, err
	}
	reason := fmt.Sprintf("waits for %s; %s is lent to %s", describeRole(roles[last]), a.inFile(rows[last]).Name, holder)
	if a.borrowers[rows[last].holder].held {
		reason += ", which is held after a failure"
	}
	if at := a.comesFree(rows[last]); at > onceAHandlerReturns {
		return choice{reason: reason, at: at}, nil
	}
	return choice{reason: reason}, nil
}

// awaitOverrun notes a stall, so that the runner asks whether the handler that keeps the row of a role has returned.
func (a *arbiter) awaitOverrun(p party, roles []role, i int, row *stockRow) (choice, error) {
	overruns, err := selectOverruns(context.Background(), a.tx, `run = $1 AND ordinal = $2`, row.holder.run, row.holder.ordinal)
	if err != nil {
		return choice{}, err
	}
	if overruns == nil {
		return choice{}, database.ErrNotFound
	}
	others := assign(roles, func(row *stockRow) int64 {
		if a.isOverrun(row) {
			return never
		}
		return a.comesFree(row)
	})
	a.Stalls = append(a.Stalls, Stall{Locks: p.locks, borrows: p.borrows, By: overruns[0], Row: true, Avoidable: others != nil})
	return choice{reason: fmt.Sprintf("needs %s, and %s", describeRole(roles[i]), a.waitsForOverrun(overruns[0]))}, nil
}

func (a *arbiter) inFile(row *stockRow) dataset.Row {
	found, _ := a.stock.files[row.set].set.Row(row.key)
	return found
}

func describeRole(r role) string {
	var cells []string
	for _, cell := range r.GetWanted() {
		cells = append(cells, fmt.Sprintf("%s %q", cell.GetColumn(), cell.GetValue()))
	}
	if cells == nil {
		return fmt.Sprintf("a row of %s for %s", r.GetSet(), r.GetRole())
	}
	return fmt.Sprintf("a row of %s for %s, with %s", r.GetSet(), r.GetRole(), strings.Join(cells, " and "))
}

// maxNamedRows keeps the reason for a shortage short.
const maxNamedRows = 3

// describeShortage names the first role that no row is left for, and the rows that would help. It leaves out why they are out, which may be another project's.
func (a *arbiter) describeShortage(roles []role) string {
	n := 1
	for assign(roles[:n], a.comesFree) != nil {
		n++
	}
	lacking := roles[n-1]
	start := "needs " + describeRole(lacking)
	gone := a.goneRows(roles[:n])
	switch {
	case len(lacking.rows) == 0:
		return start + ", and the file has no such row now"
	case len(gone) == 0:
		return start + ", and its other roles need all such rows that the file has now"
	}
	if assign([]role{lacking}, a.comesFree) != nil {
		start += ", beside those for its other roles"
	}
	var states []string
	for _, row := range gone[:min(len(gone), maxNamedRows)] {
		states = append(states, a.inFile(row).Name+" is "+whyGone[a.stock.stateOf(row)])
	}
	if len(gone) > maxNamedRows {
		states = append(states, fmt.Sprintf("%d more are out or used up", len(gone)-maxNamedRows))
	}
	return fmt.Sprintf("%s, and none is left: %s. 'stepmesh data %s' says more; give a row back, or add one to the file", start, strings.Join(states, ", "), lacking.GetSet())
}

var whyGone = map[LoanState]string{Lent: "being used up", Out: "out", UsedUp: "used up"}

// goneRows returns the rows that will not come back, and that fit the last of some roles. If it has none, they are those of the others in its set.
func (a *arbiter) goneRows(roles []role) []*stockRow {
	set := roles[len(roles)-1].GetSet()
	for _, r := range slices.Backward(roles) {
		gone := slices.DeleteFunc(slices.Clone(r.rows), func(row *stockRow) bool { return a.comesFree(row) != never })
		if r.GetSet() == set && len(gone) > 0 {
			return gone
		}
	}
	return nil
}
