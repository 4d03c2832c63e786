package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// RowID names a row of test data to other records: its set, a slash and its key.
type RowID string

// IDOfRow returns the id of the row with a key.
func IDOfRow(set, key string) RowID { return RowID(set + "/" + key) }

// Split returns its set and its key.
func (id RowID) Split() (set, key string) {
	set, key, _ = strings.Cut(string(id), "/")
	return set, key
}

// RowGroup is some rows that are not free, for one cause.
type RowGroup struct {
	State  LoanState `json:"state"`
	Who    string    `json:"who"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	// Silent says that they are out only because their run has not been heard of. It may come back.
	Silent bool    `json:"silent,omitempty"`
	Rows   []RowID `json:"rows"`
}

// SharedRows is what a record last saw on the board: the rows that are out or used up, and those that other records have.
type SharedRows struct {
	// Generation is the life of the board, and Returns counts the rows that people have given back in it.
	Generation string
	Returns    int64
	Groups     []RowGroup
	Origins    Origins
}

// readSharedRows returns nothing, at revision 0, for an environment in which no row has been shared.
func readSharedRows(ctx context.Context, from database.Source, scope string) (shared SharedRows, revision int64, err error) {
	err = database.SelectOne(ctx, from, []any{database.JSON(&shared), &revision}, `SELECT data, revision FROM shared_rows WHERE scope = $1`, scope)
	if errors.Is(err, database.ErrNotFound) {
		return SharedRows{}, 0, nil
	}
	return shared, revision, err
}

// byRow returns the group of each row. For one that is in two, being out or used up counts.
func (s SharedRows) byRow() map[RowID]*RowGroup {
	groups := map[RowID]*RowGroup{}
	for i, group := range s.Groups {
		for _, row := range group.Rows {
			if groups[row] == nil || groups[row].State == Lent {
				groups[row] = &s.Groups[i]
			}
		}
	}
	return groups
}

// Loans returns them all as those of other records.
func (s SharedRows) Loans() []Loan { return s.addTo(nil, "") }

// addTo adds the other records' rows of a set, or for "" of all sets, to the record's own loans.
func (s SharedRows) addTo(own []Loan, set string) []Loan {
	others := s.byRow()
	for _, loan := range own {
		delete(others, IDOfRow(loan.Set, loan.Key))
	}
	all := own
	for row, group := range others {
		loan := Loan{Origin: s.Origins[row], State: group.State, Who: group.Who, Reason: group.Reason, Since: group.Since, Elsewhere: true}
		loan.Set, loan.Key = row.Split()
		loan.Row = loan.Key
		if set == "" || loan.Set == set {
			all = append(all, loan)
		}
	}
	slices.SortStableFunc(all, func(a, b Loan) int { return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Key, b.Key)) })
	return all
}
