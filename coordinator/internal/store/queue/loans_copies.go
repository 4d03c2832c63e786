package queue

import "context"

// InCopies returns the rows of a set, or for "" of all sets, that are not free in the copies which an environment's open runs have to themselves.
func (s *Loans) InCopies(ctx context.Context, environment, set string) ([]Loan, error) {
	return selectLoans(ctx, s.db.Reader, `scope IN (SELECT runs.scope FROM runs WHERE closed = 0 AND environment = $1 AND runs.scope <> $1) AND $2 IN ('', data_set)`, environment, set)
}
