package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// lend gives its rows to a scenario that has just had its first claim, and begins its journal with their cells.
func (a *arbiter) lend(claim *Claim, rows []chosenRow) error {
	if len(rows) == 0 {
		return nil
	}
	place, err := a.name(party{run: a.run, ordinal: claim.Ordinal})
	if err != nil {
		return err
	}
	who, err := a.stock.startedBy(a.tx, a.run)
	if err != nil {
		return err
	}
	var loans []engine.Loan
	for _, row := range rows {
		loan := engine.Loan{Role: row.role, Set: a.stock.files[row.set].set, Row: a.inFile(row.stockRow)}
		loans = append(loans, loan)
		row.state = Lent
		row.singleUse = loan.Set.SingleUse
		row.holder = scenarioID{a.run, claim.Ordinal}
		origin, err := json.Marshal(a.originNow(row.stockRow))
		if err != nil {
			return err
		}
		// The record has the last word, so that no fault in the stock could lend a row twice.
		err = a.tx.Must(errLentTwice, `INSERT INTO loans (scope, copy, data_set, key, name, state, single_use, run, ordinal, role, project, place, who, reason, since, origin, change)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, '', $14, $16, `+nextChange+`) ON CONFLICT (scope, copy, data_set, key)
			DO UPDATE SET name = $5, state = $6, single_use = $7, run = $8, ordinal = $9, role = $10, project = $11, place = $12, who = $13,
				reason = '', since = $14, origin = $16, change = excluded.change WHERE loans.state = $15`,
			row.scope.name, row.scope.copy, row.set, row.key, loan.Row.Name, Lent, row.singleUse, a.run, claim.Ordinal, row.role, a.project, place, who, a.now, Free, origin)
		if err != nil {
			return err
		}
	}
	return a.beginJournal(claim, loans)
}

var errLentTwice = errors.New("a row of test data was chosen though the record says that it is not free")

func (a *arbiter) beginJournal(claim *Claim, loans []engine.Loan) error {
	facts, secrets := engine.Lend(loans, time.Unix(0, a.now))
	claim.fresh = false
	claim.version++
	first, err := newEntry(claim, facts)
	if err != nil {
		return err
	}
	if err := first.write(a.tx); err != nil {
		return err
	}
	if secrets == nil {
		return nil
	}
	claim.sealed, err = a.vault.Seal(secrets)
	if err != nil {
		return err
	}
	return a.tx.Do(`UPDATE scenarios SET secrets = $3 WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal, claim.sealed)
}

// returnRows frees the rows of a scenario that has ended, or keeps them out.
func returnRows(tx *database.Tx, claim *Claim, change Change) error {
	type loan struct {
		scope, role string
		singleUse   bool
	}
	loans, err := database.SelectAll(context.Background(), tx, func(l *loan) []any { return []any{&l.scope, &l.role, &l.singleUse} },
		`SELECT scope, role, single_use FROM loans WHERE run = $1 AND ordinal = $2 AND state = $3 ORDER BY change`, claim.Run, claim.Ordinal, Lent)
	if err != nil {
		return err
	}
	for _, l := range loans {
		used, doubt := verdict.OfRow(change.Ended, l.role)
		doubt = cmp.Or(change.RowsInDoubt, doubt)
		state := Free
		if doubt != "" {
			state = Out
		} else if used && l.singleUse {
			state = UsedUp
		}
		err := tx.Do(`UPDATE loans SET state = $5, reason = $6, since = $7, change = `+nextChange+` WHERE run = $2 AND ordinal = $3 AND role = $4 AND state = $8`,
			l.scope, claim.Run, claim.Ordinal, l.role, state, doubt, tx.Now(), Lent)
		if err != nil {
			return err
		}
	}
	return nil
}
