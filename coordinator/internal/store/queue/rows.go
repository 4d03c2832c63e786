package queue

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A lent row is a lock. A scenario takes all of its rows with its first claim, or none.
//
// Those ahead of it in the queue keep as many of the free rows as they could use, though no particular ones.
// So one that needs two rows is not starved by those that need one, and one that waits for other rows is in nobody's way.

// never is when rows come free that only a person can bring.
const never = int64(math.MaxInt64)

// role is one request, with all the rows that fit it.
type role struct {
	*recordv1.RowRequest
	rows []*stockRow
}

// choice is a row for each of a scenario's roles, or the reason why it must wait.
type choice struct {
	rows   []chosenRow
	reason string
	// at is a time before which it cannot have its rows, or 0.
	at int64
	// roles holds its requests, and keptForOthers the free rows that those ahead of it need. They come with the rows.
	roles         []role
	keptForOthers []*stockRow
}

type chosenRow struct {
	role string
	*stockRow
}

// chooseRows lends nothing yet. If the scenario must wait, it ends the trials' holds that are in the way, and notes a stall or a shortage.
func (a *arbiter) chooseRows(p party, ahead []party) (choice, error) {
	if p.borrows == 0 {
		return choice{}, nil
	}
	if err := a.readLoans(); err != nil {
		return choice{}, err
	}
	requests, err := a.stock.requestsOf(a.tx, p)
	if err != nil {
		return choice{}, err
	}
	var own []role
	for _, request := range requests {
		rows, err := a.stock.matching(a.scopeOf(request.GetSet()), request)
		if errors.Is(err, dataset.ErrNoSet) {
			return a.short(p, err.Error()), nil
		}
		if err != nil {
			return choice{reason: fmt.Sprintf("waits until the test data %s can be read: %v", request.GetSet(), err), at: never}, nil
		}
		if err := a.checkSuspects(request.GetSet()); err != nil {
			return a.short(p, fmt.Sprintf("set %s lends nothing: %v", request.GetSet(), err)), nil
		}
		own = append(own, role{request, rows})
	}
	if a.assignFree(own) == nil {
		return a.awaitRows(p, own)
	}
	return a.chooseBehind(p, own, ahead)
}

// scopeOf says who shares the rows of a set. Even a run that has started all of its teams may reach a system that others use.
func (a *arbiter) scopeOf(set string) rowScope {
	if a.isolated() && a.stock.isPerCopy(set) {
		return rowScope{a.scope, a.copy}
	}
	return rowScope{name: a.environment}
}

// chooseBehind is for a scenario whose rows are free, unless those ahead of it need them.
func (a *arbiter) chooseBehind(p party, own []role, ahead []party) (choice, error) {
	var kept []role
	for _, q := range ahead {
		theirs, err := a.rolesInTheWay(p, own, q)
		if err != nil {
			return choice{}, err
		}
		before := len(kept)
		for _, r := range theirs {
			if more := append(slices.Clip(kept), r); a.assignFree(more) != nil {
				kept = more
			}
		}
		if len(kept) > before && a.assignFree(slices.Concat(kept, own)) == nil {
			other, err := a.name(q)
			return choice{reason: fmt.Sprintf("waits behind %s, which asked for a row of %s first", other, kept[before].GetSet())}, err
		}
	}
	rows := a.assignFree(slices.Concat(own, kept))
	chosen := choice{roles: own, keptForOthers: rows[len(own):]}
	for i, row := range rows[:len(own)] {
		chosen.rows = append(chosen.rows, chosenRow{own[i].GetRole(), row})
	}
	return chosen, nil
}

// rolesInTheWay returns those of a blocked scenario in the sets that another borrows from.
// There are none if that other one will have given its rows back before the blocked one could begin.
func (a *arbiter) rolesInTheWay(p party, own []role, blocked party) ([]role, error) {
	if blocked.borrows == 0 || blocked.rowsAt == never {
		return nil, nil
	}
	requests, err := a.stock.requestsOf(a.tx, blocked)
	if err != nil {
		return nil, err
	}
	var theirs []role
	usesUp := false
	for _, request := range requests {
		if !slices.ContainsFunc(own, func(r role) bool { return r.GetSet() == request.GetSet() }) {
			continue
		}
		if blocked.apart && a.stock.isPerCopy(request.GetSet()) {
			continue
		}
		rows, err := a.stock.matching(a.scopeOf(request.GetSet()), request)
		if err != nil {
			return nil, err
		}
		theirs = append(theirs, role{request, rows})
		usesUp = usesUp || a.stock.files[request.GetSet()].set.SingleUse
	}
	if theirs == nil || usesUp {
		return theirs, nil
	}
	mayPass, err := a.endsBefore(p, blocked)
	if err != nil || mayPass {
		return nil, err
	}
	return theirs, nil
}

// isFree says whether a row can be lent now.
func (a *arbiter) isFree(row *stockRow) bool {
	return a.stock.stateOf(row) == Free && !a.isOverrun(row)
}

// isOverrun says that only a handler which has overrun keeps a row.
func (a *arbiter) isOverrun(row *stockRow) bool {
	return a.stock.stateOf(row) == Free && slices.Contains(a.stock.overrun, row.holder)
}

// assignFree gives each role a free row of its own, or returns nil. It prefers those that have been free longest.
func (a *arbiter) assignFree(roles []role) []*stockRow {
	return assign(roles, a.rankOfFree)
}

// assign gives each role a row of its own whose rank is not never, or returns nil. It prefers the low ranks, and then the file's order.
func assign(roles []role, rank func(*stockRow) int64) []*stockRow {
	candidates := make([][]*stockRow, len(roles))
	for i, r := range roles {
		// The other roles cannot take more than this from it.
		candidates[i] = lowest(r.rows, len(roles), rank)
	}
	chosen, ok := dataset.Assign(candidates)
	if !ok {
		return nil
	}
	return chosen
}

// lowest returns up to n rows in the order of their ranks, without sorting them all.
func lowest(rows []*stockRow, n int, rank func(*stockRow) int64) []*stockRow {
	var best []*stockRow
	limit := never
	for _, row := range rows {
		own := rank(row)
		if own >= limit {
			continue
		}
		i := sort.Search(len(best), func(i int) bool { return rank(best[i]) > own })
		best = slices.Insert(best, i, row)
		if len(best) >= n {
			best = best[:n]
			limit = rank(best[n-1])
		}
	}
	return best
}
