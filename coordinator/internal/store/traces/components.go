package traces

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
)

// Component is one version of a component that an attempt's traces have passed through, linked ones too.
type Component struct {
	Ordinal uint32
	// Attempt counts from 0.
	Attempt int
	// Name is its service.name. Version is its service.version, or empty.
	Name, Version string
}

// Components returns those of all scenarios of a run, in order.
func (s *Spans) Components(ctx context.Context, run int64) ([]Component, error) {
	return database.SelectAll(ctx, s.db.Reader, func(c *Component) []any { return []any{&c.Ordinal, &c.Attempt, &c.Name, &c.Version} },
		`SELECT ordinal, attempt, name, version FROM components WHERE run = $1 ORDER BY ordinal, attempt, name, version`, run)
}

func index(tx *database.Tx, run int64, c Component) error {
	return tx.Do(`INSERT INTO components (run, ordinal, attempt, name, version) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		run, c.Ordinal, c.Attempt, c.Name, c.Version)
}

// Named returns those of one component.
func (s *Spans) Named(ctx context.Context, run int64, name string) ([]Component, error) {
	return database.SelectAll(ctx, s.db.Reader, func(c *Component) []any { return []any{&c.Ordinal, &c.Attempt, &c.Name, &c.Version} },
		`SELECT ordinal, attempt, name, version FROM components WHERE name = $2 AND run = $1 ORDER BY ordinal, attempt, version`, run, name)
}
