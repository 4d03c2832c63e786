package queue

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Where other records share the environment, the record's own rules decide which rows a scenario may take.
// It offers some of those to the board, and begins with the ones that the board has granted.

const (
	// spareRows is how many candidates a role offers beyond those that the other roles may take from it, which count up to as many again.
	spareRows = 8
	// maxWishes bounds a run's reservations that wait for rows of other records. Those whose rows look free may pass it, up to maxAsks.
	maxWishes = 50
	maxAsks   = 200
)

// AskingForRows is the reason of a reservation that nobody is known to be in the way of.
const AskingForRows = "asks Consul for its test data"

// readShared gives the rows what the record has last seen of them on the board, if that has changed.
func (s *Stock) readShared(tx *database.Tx, scope string) error {
	var data []byte
	err := database.SelectOne(context.Background(), tx, database.Column(&data), `SELECT data FROM shared_rows WHERE scope = $1`, scope)
	if errors.Is(err, database.ErrNotFound) {
		return nil
	}
	if err != nil || bytes.Equal(data, s.sharedData) {
		return err
	}
	var shared SharedRows
	if err := json.Unmarshal(data, &shared); err != nil {
		return err
	}
	s.sharedData = data
	s.shared = map[*stockRow]LoanState{}
	for id, group := range shared.byRow() {
		set, key := id.Split()
		s.shared[s.row(rowID{rowScope{name: scope}, set, key})] = group.State
	}
	s.sharedOrigins = shared.Origins
	s.judgeShared()
	return nil
}

// stateOf counts a row as out or used up if the board has it so. One that another record has only borrowed may be asked for.
func (s *Stock) stateOf(row *stockRow) LoanState {
	if state := s.shared[row]; state > Lent && row.state == Free {
		return state
	}
	return row.state
}

func (row *stockRow) id() RowID { return IDOfRow(row.set, row.key) }

// rankOfFree puts the rows that have been free longest first, and those that other records have borrowed last.
func (a *arbiter) rankOfFree(row *stockRow) int64 {
	switch {
	case !a.isFree(row):
		return never
	case a.stock.shared[row] == Lent:
		return never - 1
	}
	return row.change
}

// candidates returns the rows that each role offers to the board.
func (a *arbiter) candidates(c choice) [][]RowID {
	rank := func(row *stockRow) int64 {
		if slices.Contains(c.keptForOthers, row) {
			return never
		}
		return a.rankOfFree(row)
	}
	all := make([][]RowID, len(c.roles))
	for i, r := range c.roles {
		// With its own choice first, the board makes the same one unless another record is in the way.
		all[i] = []RowID{c.rows[i].id()}
		for _, row := range lowest(r.rows, min(len(c.roles), spareRows)+spareRows, rank) {
			if row != c.rows[i].stockRow {
				all[i] = append(all[i], row.id())
			}
		}
	}
	return all
}

// namesOf returns what the files call some rows.
func (a *arbiter) namesOf(candidates [][]RowID) map[RowID]string {
	names := map[RowID]string{}
	for _, id := range slices.Concat(candidates...) {
		set, key := id.Split()
		row, _ := a.stock.files[set].set.Row(key)
		names[id] = row.Name
	}
	return names
}

// granted returns the rows of a reservation, or nil if one of them is no longer free, no longer fits, or is not as the board knows it.
func (a *arbiter) granted(c choice, r Reservation) []chosenRow {
	var rows []chosenRow
	for i, id := range r.Rows {
		set, key := id.Split()
		row := a.stock.row(rowID{a.scopeOf(set), set, key})
		if !a.isFree(row) || !slices.Contains(c.roles[i].rows, row) || r.Origins[id] != a.originNow(row) {
			return nil
		}
		rows = append(rows, chosenRow{c.roles[i].GetRole(), row})
	}
	return rows
}

// chooseOnBoard returns the rows that the board has granted, or why there are none yet.
// It asks for the ticket for its locks only when its rows are within reach, so that it keeps no lock while it waits for them.
func (a *arbiter) chooseOnBoard(p party, c choice) (choice, error) {
	r, err := a.reservationOf(p)
	if err != nil {
		return choice{}, err
	}
	if a.tickets[p.locks].State == Held {
		reason, err := a.otherRecordsObject(p)
		if err != nil {
			return choice{}, err
		}
		if reason != "" {
			return choice{reason: reason}, a.giveUp(r)
		}
	}
	if r.State == Held {
		return a.takeGranted(p, c, r)
	}
	return a.wish(p, c, r)
}

// reservationOf returns one with no id if the scenario has none.
func (a *arbiter) reservationOf(p party) (Reservation, error) {
	found, err := selectReservations(a.tx, `run = $1 AND used = 0 AND ordinal = $2 AND state NOT IN ($3, $4)`, p.run, p.ordinal, Lost, Returned)
	if err != nil || len(found) == 0 {
		return Reservation{}, err
	}
	return found[0], nil
}

func (a *arbiter) giveUp(r Reservation) error {
	return a.tx.Do(`UPDATE reservations SET state = $3 WHERE scope = $1 AND id = $2`, a.scope, r.ID, Returned)
}

func (a *arbiter) takeGranted(p party, c choice, r Reservation) (choice, error) {
	rows := a.granted(c, r)
	if rows == nil {
		if err := a.giveUp(r); err != nil {
			return choice{}, err
		}
		return a.wish(p, c, Reservation{})
	}
	reason, err := a.otherRecordsObject(p)
	if err != nil || reason != "" {
		return choice{reason: reason}, err
	}
	return choice{rows: rows}, a.tx.Do(`UPDATE reservations SET used = 1 WHERE scope = $1 AND id = $2`, a.scope, r.ID)
}

// wish makes a reservation, or keeps one up to date in its place.
func (a *arbiter) wish(p party, c choice, r Reservation) (choice, error) {
	var err error
	if r.ID == "" {
		r, err = a.reserve(p, c)
	} else {
		err = a.renewWish(r, a.candidates(c))
	}
	switch {
	case err != nil:
		return choice{}, err
	case r.State == Refused:
		return a.short(p, r.Reason), nil
	case !r.Due:
		return choice{reason: r.Reason}, nil
	}
	reason, err := a.otherRecordsObject(p)
	if reason == "" || reason == asking {
		reason = r.Reason
	}
	return choice{reason: reason}, err
}

func (a *arbiter) reserve(p party, c choice) (Reservation, error) {
	var wishes int
	err := database.SelectOne(context.Background(), a.tx, database.Column(&wishes), `SELECT count(*) FROM reservations WHERE run = $1 AND used = 0 AND state = $2`, p.run, Wanted)
	if err != nil {
		return Reservation{}, err
	}
	looksFree := !slices.ContainsFunc(c.rows, func(row chosenRow) bool { return a.stock.shared[row.stockRow] == Lent })
	if wishes >= maxAsks || wishes >= maxWishes && !looksFree {
		return Reservation{Reason: "waits behind other scenarios of its run, which have asked Consul for test data first"}, nil
	}
	a.Asked = true
	a.reserved++
	r := Reservation{ID: newReservationID(), Run: p.run, Ordinal: p.ordinal, Locks: p.locks, Candidates: a.candidates(c), Reason: AskingForRows, Due: looksFree}
	r.Origins = a.originsOf(r.Candidates)
	r.Names = a.namesOf(r.Candidates)
	return r, a.insertReservation(r, false)
}

// newReservationID is short, as the board has one for each scenario. It must differ only from the others of its time.
func newReservationID() string { return rand.Text()[:13] }

func (t *claimer) insertReservation(r Reservation, used bool) error {
	candidates, err := json.Marshal(r.Candidates)
	if err != nil {
		return err
	}
	origins, err := json.Marshal(r.Origins)
	if err != nil {
		return err
	}
	names, err := json.Marshal(r.Names)
	if err != nil {
		return err
	}
	return t.tx.Do(`INSERT INTO reservations (scope, id, run, run_uid, ordinal, locks, state, candidates, granted, reason, due, used, seen, origins, names)
		VALUES ($1, $2, $3, (SELECT uid FROM runs WHERE id = $3), $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		t.scope, r.ID, r.Run, r.Ordinal, r.Locks, Wanted, candidates, []byte("null"), r.Reason, r.Due, used, t.now, origins, names)
}

func (a *arbiter) renewWish(r Reservation, candidates [][]RowID) error {
	encoded, err := json.Marshal(candidates)
	if err != nil {
		return err
	}
	origins, err := json.Marshal(a.originsOf(candidates))
	if err != nil {
		return err
	}
	names, err := json.Marshal(a.namesOf(candidates))
	if err != nil {
		return err
	}
	return a.tx.Do(`UPDATE reservations SET candidates = $3, seen = $4, origins = $6, names = $7
		WHERE scope = $1 AND id = $2 AND (candidates <> $3 OR seen < $5 OR origins <> $6)`,
		a.scope, r.ID, encoded, a.now, a.now-placeKept/3, origins, names)
}

// assignReservations tells each claim under which one it has its rows.
func (t *claimer) assignReservations() error {
	for _, claim := range t.Claims {
		if !t.sharing || claim.borrows == 0 {
			continue
		}
		err := database.SelectOne(context.Background(), t.tx, database.Column(&claim.Reservation),
			`SELECT id FROM reservations WHERE run = $1 AND used = 1 AND ordinal = $2`, claim.Run, claim.Ordinal)
		if errors.Is(err, database.ErrNotFound) {
			err = t.reserveLate(claim)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reserveLate is for a scenario that began before its environment was shared. It waits for the board to grant its rows before it sends more.
func (t *claimer) reserveLate(claim *Claim) error {
	type lent struct {
		row    RowID
		name   string
		origin dataset.Origin
	}
	rows, err := database.SelectAll(context.Background(), t.tx, func(l *lent) []any { return []any{&l.row, &l.name, database.JSON(&l.origin)} },
		`SELECT data_set || '/' || key, name, origin FROM loans WHERE run = $1 AND ordinal = $2 AND state = $3 ORDER BY role`, claim.Run, claim.Ordinal, Lent)
	if err != nil || len(rows) == 0 {
		return err
	}
	claim.Reservation = newReservationID()
	r := Reservation{ID: claim.Reservation, Run: claim.Run, Ordinal: claim.Ordinal, Locks: claim.locks, Names: map[RowID]string{}, Reason: AskingForRows}
	for _, l := range rows {
		r.Candidates = append(r.Candidates, []RowID{l.row})
		r.Origins.Add(l.row, l.origin)
		r.Names[l.row] = l.name
	}
	return t.insertReservation(r, true)
}
