package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/audit"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// LoanState says whether a row of test data can be lent, or why not.
type LoanState int

// A row that is Out or UsedUp stays so until a person gives it back.
const (
	Free LoanState = iota
	Lent
	Out
	UsedUp
)

// Loan is a row that is not free, with the scenario that has it or had it last.
type Loan struct {
	// Row is its name when it was lent. Key is [dataset.Key] of that, which finds it in today's file.
	Set, Row, Key string
	Origin        dataset.Origin
	// Copy is 0, unless its set is per copy and its run has several.
	Copy  uint32
	State LoanState
	// SingleUse says that its set was marked so when it was lent.
	SingleUse bool
	// Overrun says that a handler of the scenario may still be running.
	Overrun bool
	// Run may have been deleted since.
	Run     int64
	Ordinal uint32
	Project string
	// These are only for the people of Project. Place is where the scenario is written, Who has started its run, and Reason is why the row is out.
	Role, Place, Who, Reason string
	// Since is when it came into its state.
	Since time.Time
	// Elsewhere says that it is another record's. It then has no run, project, role or place, and its name is its key.
	// Who names the run and its machine. That and Reason are for everybody, as they are in Consul.
	Elsewhere bool
}

var (
	// ErrRowFree says that there is nothing to give back.
	ErrRowFree = errors.New("the row is neither out nor used up")
	// ErrRowLent says that a scenario which has not ended has a row.
	ErrRowLent = errors.New("the row is lent to a scenario that has not ended")
	// ErrRowOverrun says that a handler which has overrun may still be using a row.
	ErrRowOverrun = errors.New("a handler of the scenario that had the row may still be running")
)

// Loans knows which rows of test data are not free. A scope is the name of an environment.
type Loans struct{ db *database.DB }

// NewLoans returns those in a database.
func NewLoans(db *database.DB) *Loans { return &Loans{db} }

// nextChange is the number of a write to the loans of the scope in $1. Only a decision may make one.
const nextChange = `(SELECT coalesce(max(change), 0) + 1 FROM loans WHERE scope = $1)`

const loanOverrun = `EXISTS (SELECT 1 FROM overruns WHERE overruns.run = loans.run AND overruns.ordinal = loans.ordinal)`

// selectLoans returns the rows that meet a condition and are not free. One that only an overrun keeps is lent.
//
// It is one statement, which sees one moment: a scenario that ends meanwhile either has its rows or has left its overruns.
func selectLoans(ctx context.Context, from database.Source, condition string, args ...any) ([]Loan, error) {
	const columns = `data_set, name, key, copy, single_use, run, ordinal, project, role, place, who, reason, since, origin`
	fields := func(l *Loan) []any {
		return []any{&l.Set, &l.Row, &l.Key, &l.Copy, &l.SingleUse, &l.Run, &l.Ordinal, &l.Project, &l.Role, &l.Place, &l.Who, &l.Reason, database.Time(&l.Since), database.JSON(&l.Origin), &l.State, &l.Overrun}
	}
	query := fmt.Sprintf(`SELECT %[1]s, state, %[2]s FROM loans WHERE %[3]s AND state > %[4]d
		UNION ALL SELECT DISTINCT %[1]s, %[5]d, TRUE FROM overruns JOIN loans USING (run, ordinal) WHERE %[3]s AND state + 0 = %[4]d
		ORDER BY 1, 3, 4`, columns, loanOverrun, condition, Free, Lent)
	return database.SelectAll(ctx, from, fields, query, args...)
}

// List returns the rows of a set that are not free, or for "" those of all sets. The file may no longer have some of them.
func (s *Loans) List(ctx context.Context, scope, set string) ([]Loan, error) {
	own, err := selectLoans(ctx, s.db.Reader, `scope = $1 AND $2 IN ('', data_set)`, scope, set)
	if err != nil {
		return nil, err
	}
	shared, _, err := readSharedRows(ctx, s.db.Reader, scope)
	if err != nil {
		return nil, err
	}
	return shared.addTo(own, set), nil
}

// Giver is who gives a row back, and in which project.
type Giver struct{ Name, Project string }

// GiveBack frees a row that is out or used up, on a person's word, and returns it as it was.
// It returns the loan with [ErrRowLent] and [ErrRowOverrun] too.
func (s *Loans) GiveBack(scope, set, row string, by Giver) (Loan, error) {
	const theRow = `scope = $1 AND copy = 0 AND data_set = $2 AND key = $3`
	var loan Loan
	err := s.db.Decisions.Write(func(tx *database.Tx) error {
		loans, err := selectLoans(context.Background(), tx, theRow, scope, set, dataset.Key(row))
		if err != nil {
			return err
		}
		if len(loans) == 0 {
			return ErrRowFree
		}
		loan = loans[0]
		if loan.Overrun {
			return ErrRowOverrun
		}
		if loan.State == Lent {
			return ErrRowLent
		}
		if err := tx.Do(`UPDATE loans SET state = $4, reason = '', since = $5, change = `+nextChange+` WHERE `+theRow, scope, set, loan.Key, Free, tx.Now()); err != nil {
			return err
		}
		return auditGiveBack(tx, scope, loan, by)
	})
	return loan, err
}

// NoteGivenBack audits that a person has given a row back on the board that records share.
func (s *Loans) NoteGivenBack(scope string, loan Loan, by Giver) error {
	return s.db.Decisions.Write(func(tx *database.Tx) error { return auditGiveBack(tx, scope, loan, by) })
}

// auditGiveBack tells the giver's project and the borrower's.
func auditGiveBack(tx *database.Tx, scope string, loan Loan, by Giver) error {
	projects := []string{by.Project}
	if !loan.Elsewhere && loan.Project != by.Project {
		projects = append(projects, loan.Project)
	}
	for _, project := range projects {
		if err := audit.Note(tx, by.Name, "gave back test data", project, fmt.Sprintf("%s of %s in %s", loan.Row, loan.Set, scope)); err != nil {
			return err
		}
	}
	return nil
}
