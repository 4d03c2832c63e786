package environments

import (
	"context"
	"fmt"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/locks"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/registry/consul"
)

// ListLoans is [queue.Loans.List].
type ListLoans func(ctx context.Context, scope, set string) ([]queue.Loan, error)

// CheckedData returns a source for one request, in which a set is an error if the site's loans would keep it from lending.
// It reads those when it is first asked for a set, and changes nothing.
func CheckedData(ctx context.Context, source dataset.Source, site Site, recorded ListLoans) dataset.Source {
	if source == nil {
		return nil
	}
	return checkedData{source, sync.OnceValues(func() ([]queue.Loan, error) { return peekLoans(ctx, site, recorded) })}
}

type checkedData struct {
	dataset.Source
	loans func() ([]queue.Loan, error)
}

func (d checkedData) Set(name string) (*dataset.Set, error) {
	set, err := d.Source.Set(name)
	if err != nil {
		return nil, err
	}
	loans, err := d.loans()
	if err != nil {
		return nil, err
	}
	if err := queue.CheckLoans(dataset.ReadAll(d.Source), name, loans); err != nil {
		return nil, fmt.Errorf("set %s lends nothing: %w", name, err)
	}
	return set, nil
}

func peekLoans(ctx context.Context, site Site, recorded ListLoans) ([]queue.Loan, error) {
	if site.Consul == "" {
		loans, err := recorded(ctx, site.Environment, "")
		return ownLoans(loans), err
	}
	key, done, err := consul.LocksOf(site.Consul, site.Environment)
	if err != nil {
		return nil, err
	}
	defer done()
	loans, err := locks.Peek(ctx, key)
	if err != nil {
		return nil, explainBoard(err)
	}
	return loans, nil
}
