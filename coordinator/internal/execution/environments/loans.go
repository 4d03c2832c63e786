package environments

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/link"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// RecordedLoans is what one record knows of the rows that are not free.
type RecordedLoans interface {
	List(ctx context.Context, scope, set string) ([]queue.Loan, error)
	GiveBack(scope, set, row string, by queue.Giver) (queue.Loan, error)
	NoteGivenBack(scope string, loan queue.Loan, by queue.Giver) error
}

// Loans shows an environment's test data to people, and takes it back. Where teams come from Consul, it does so for all records.
type Loans struct {
	Record  RecordedLoans
	Tickets locks.RowRecord
	Now     func() time.Time
}

// List returns the rows of a set that are not free, or for "" those of all sets.
func (l Loans) List(ctx context.Context, site Site, set string) ([]queue.Loan, error) {
	if site.Consul == "" {
		loans, err := l.Record.List(ctx, site.Environment, set)
		return ownLoans(loans), err
	}
	rows, done, err := l.onBoard(site)
	if err != nil {
		return nil, err
	}
	defer done()
	if err := rows.Look(ctx); err != nil {
		return nil, explainBoard(err)
	}
	return l.Record.List(ctx, site.Environment, set)
}

// ownLoans drops what a record has seen of others while it had a Consul.
func ownLoans(loans []queue.Loan) []queue.Loan {
	return slices.DeleteFunc(loans, func(loan queue.Loan) bool { return loan.Elsewhere })
}

// GiveBack is [queue.Loans.GiveBack] for a row that any record may have left out.
func (l Loans) GiveBack(ctx context.Context, site Site, set, row string, by queue.Giver) (queue.Loan, error) {
	if site.Consul == "" {
		return l.Record.GiveBack(site.Environment, set, row, by)
	}
	loans, err := l.List(ctx, site, set)
	if err != nil {
		return queue.Loan{}, err
	}
	key := dataset.Key(row)
	i := slices.IndexFunc(loans, func(loan queue.Loan) bool { return loan.Key == key && loan.Copy == 0 })
	if i < 0 {
		return queue.Loan{}, queue.ErrRowFree
	}
	loan := loans[i]
	// The board has only its key.
	loan.Row = row
	if loan.Overrun {
		return loan, queue.ErrRowOverrun
	}
	if loan.State == queue.Lent && !loan.Elsewhere {
		return loan, queue.ErrRowLent
	}
	rows, done, err := l.onBoard(site)
	if err != nil {
		return loan, err
	}
	defer done()
	pool := &link.Pool{}
	defer pool.Close()
	rows.MayBeRunning = dispatch.NewMesh(pool, nil).MayBeRunning
	err = rows.GiveBack(ctx, queue.IDOfRow(set, key))
	if errors.Is(err, queue.ErrRowFree) {
		// The board has had no room for it.
		return l.Record.GiveBack(site.Environment, set, row, by)
	}
	if err != nil {
		return loan, explainBoard(err)
	}
	return loan, l.Record.NoteGivenBack(site.Environment, loan, by)
}

func (l Loans) onBoard(site Site) (rows locks.Rows, done func(), err error) {
	key, done, err := consul.LocksOf(site.Consul, site.Environment)
	if err != nil {
		return locks.Rows{}, nil, err
	}
	settings := locks.Settings{Key: key, Who: whoAmI(), Lease: locks.Lease}
	return locks.Rows{Settings: settings, Scope: site.Environment, Record: l.Tickets, Now: l.Now}, done, nil
}

func explainBoard(err error) error {
	cause := locks.ConsulFailure(err)
	if cause == nil {
		return err
	}
	return errorOf(ErrNotReady, "only Consul knows which rows the other records have, and it cannot be asked: %v", cause)
}
