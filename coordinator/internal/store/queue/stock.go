package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Stock is the test data that one run borrows from, with a copy of its loans that each turn brings up to date.
// So a turn reads only what has changed, however many rows there are. It is for one turn at a time.
type Stock struct {
	source dataset.Source
	// files holds the sets that the run borrows from, by name. It is nil until the first turn.
	files map[string]*stockFile
	// sets holds all those of the environment, if the run borrows from any.
	sets dataset.Sets
	// requests holds those of each kind of scenario, by the plan that has them.
	requests map[scenarioID][]*recordv1.RowRequest

	// run is nil until a row is lent.
	run *recordv1.Run

	rows map[rowID]*stockRow
	// changes holds that of the latest loan in rows, by the name of its scope.
	changes map[string]int64
	// overrun holds the scenarios that have a handler which may still be running.
	overrun []scenarioID
	// shared holds the states that the board has of them, which are read from sharedData. It is empty where no other record takes part.
	shared        map[*stockRow]LoanState
	sharedOrigins Origins
	sharedData    []byte
	// inTurn says that rows may have what no transaction has committed. current says that this turn has read the loans.
	inTurn, current bool
	// restsUntil is when a turn next asks for every kind of scenario, however many are blocked.
	restsUntil int64
}

// stockFile is a set as it was read before this turn.
type stockFile struct {
	set *dataset.Set
	err error
	// matches holds the rows that fit each request, in the file's order.
	matches map[matchID][]*stockRow
	// suspects holds why each keeps the set from lending. Some may have ended.
	suspects map[suspect]error
}

// rowScope names those who share some rows: an environment, or one copy that a run has to itself.
type rowScope struct {
	name string
	copy int
}

type matchID struct {
	scope  rowScope
	wanted string
}

type scenarioID struct {
	run     int64
	ordinal uint32
}

type rowID struct {
	scope    rowScope
	set, key string
}

// stockRow is a row with its latest loan. One that has never been lent is free, and has the lowest change.
type stockRow struct {
	rowID
	state     LoanState
	singleUse bool
	holder    scenarioID
	change    int64
	origin    dataset.Origin
}

// NewStock returns one that has read nothing yet. The source may be nil.
func NewStock(source dataset.Source) *Stock {
	return &Stock{source: source, requests: map[scenarioID][]*recordv1.RowRequest{}, rows: map[rowID]*stockRow{}, changes: map[string]int64{}}
}

// readFiles comes before a turn's transaction, which must not wait for a disk or a share.
func (s *Stock) readFiles(from database.Source, run int64) error {
	if s.source == nil {
		return nil
	}
	if s.files == nil {
		marks, err := database.SelectAll(context.Background(), from, database.Column[string], `SELECT mark FROM marks WHERE run = $1 AND mark LIKE $2`, run, runs.DataMark+"%")
		if err != nil {
			return err
		}
		s.files = map[string]*stockFile{}
		for _, mark := range marks {
			s.files[strings.TrimPrefix(mark, runs.DataMark)] = &stockFile{}
		}
	}
	for name, file := range s.files {
		set, err := s.source.Set(name)
		if set != file.set || err != nil {
			*file = stockFile{set: set, err: err, matches: map[matchID][]*stockRow{}}
		}
	}
	s.readSets()
	return nil
}

// beginTurn forgets the loans if the last turn's transaction may have been rolled back.
func (s *Stock) beginTurn() {
	if s.inTurn {
		clear(s.changes)
		clear(s.rows)
		s.shared = nil
		s.sharedOrigins = nil
		s.sharedData = nil
		for _, file := range s.files {
			clear(file.matches)
			clear(file.suspects)
		}
	}
	s.inTurn = true
	s.current = false
}

// endTurn follows the commit.
func (s *Stock) endTurn(restsUntil int64) {
	s.inTurn = false
	s.restsUntil = max(s.restsUntil, restsUntil)
}

// readLoans reads those that have changed, once in a turn.
func (t *claimer) readLoans() (err error) {
	s := t.stock
	if s.current {
		return nil
	}
	if t.sharing {
		if err := s.readShared(t.tx, t.environment); err != nil {
			return err
		}
	}
	for _, scope := range slices.Compact([]string{t.environment, t.scope}) {
		if err := s.readChanges(t.tx, scope); err != nil {
			return err
		}
	}
	s.overrun, err = database.SelectAll(context.Background(), t.tx, func(id *scenarioID) []any { return []any{&id.run, &id.ordinal} },
		`SELECT run, ordinal FROM overruns`)
	s.current = err == nil
	return err
}

func (s *Stock) readChanges(tx *database.Tx, scope string) error {
	fields := func(r *stockRow) []any {
		r.scope.name = scope
		return []any{&r.scope.copy, &r.set, &r.key, &r.state, &r.singleUse, &r.holder.run, &r.holder.ordinal, &r.change, database.JSON(&r.origin)}
	}
	changed, err := database.SelectAll(context.Background(), tx, fields,
		`SELECT copy, data_set, key, state, single_use, run, ordinal, change, origin FROM loans WHERE scope = $1 AND change > $2 ORDER BY change`, scope, s.changes[scope])
	if err != nil {
		return err
	}
	for _, row := range changed {
		*s.row(row.rowID) = row
		s.judge(suspect{s.row(row.rowID), false}, row.origin)
		s.changes[scope] = row.change
	}
	return nil
}

func (s *Stock) row(id rowID) *stockRow {
	if s.rows[id] == nil {
		s.rows[id] = &stockRow{rowID: id}
	}
	return s.rows[id]
}

// startedBy returns who has started the stock's run.
func (s *Stock) startedBy(tx *database.Tx, id int64) (who string, err error) {
	if s.run == nil {
		s.run, err = runs.Read(context.Background(), tx, id)
	}
	return s.run.GetStartedBy(), err
}

// requestsOf returns those of a scenario that borrows.
func (s *Stock) requestsOf(tx *database.Tx, p party) ([]*recordv1.RowRequest, error) {
	first := scenarioID{p.run, p.borrows - 1}
	if known := s.requests[first]; known != nil {
		return known, nil
	}
	planned := &recordv1.Plan{}
	err := database.SelectOne(context.Background(), tx, []any{database.Message(planned)}, `SELECT plan FROM plans WHERE run = $1 AND ordinal = $2`, first.run, first.ordinal)
	if err != nil {
		return nil, err
	}
	s.requests[first] = plan.RequestsOf(planned)
	return s.requests[first], nil
}

// isPerCopy says that each copy of the environment makes the rows of a set for itself.
func (s *Stock) isPerCopy(set string) bool {
	file := s.files[set]
	return file != nil && file.err == nil && file.set.PerCopy
}

// matching returns the rows that fit a request, whatever their state, or says why its set cannot be read.
func (s *Stock) matching(scope rowScope, request *recordv1.RowRequest) ([]*stockRow, error) {
	file := s.files[request.GetSet()]
	if file == nil {
		return nil, fmt.Errorf("%w: %s", dataset.ErrNoSet, request.GetSet())
	}
	if file.err != nil {
		return nil, file.err
	}
	id := matchID{scope, plan.RowsWanted(request)}
	if rows, known := file.matches[id]; known {
		return rows, nil
	}
	var rows []*stockRow
	for _, row := range dataset.Matching(file.set, request.GetWanted()) {
		rows = append(rows, s.row(rowID{scope, request.GetSet(), row.Key}))
	}
	file.matches[id] = rows
	return rows, nil
}
