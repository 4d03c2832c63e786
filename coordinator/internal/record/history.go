package record

import (
	"context"
	"errors"
	"iter"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// History is the scenarios that have run in one environment.
type History struct {
	store       *Store
	environment string
	project     string
}

// History returns the scenarios that have run in an environment. Keys are those of a project.
func (s *Store) History(environment, project string) History { return History{s, environment, project} }

type position struct {
	run     int64
	ordinal uint32
}

// Recent yields up to n scenarios, newest first.
func (h History) Recent(ctx context.Context, n int) iter.Seq2[*recordv1.Scenario, error] {
	return func(yield func(*recordv1.Scenario, error) bool) {
		positions, err := selectAll(ctx, h.store.reader, func(p *position) []any { return []any{&p.run, &p.ordinal} },
			`SELECT run, ordinal FROM scenarios JOIN runs ON id = run WHERE environment = $1 AND phase = $2 AND status <> $3
			ORDER BY run DESC, ordinal DESC LIMIT $4`, h.environment, done, recordv1.Status_STATUS_NOT_RUN, n)
		if err != nil {
			yield(nil, err)
		}
		for _, p := range positions {
			if !yield(h.store.Scenario(ctx, p.run, p.ordinal)) {
				return
			}
		}
	}
}

// Latest returns the last time that the scenario with a key ran, or nil.
func (h History) Latest(ctx context.Context, key string) (*recordv1.Scenario, error) {
	var p position
	err := selectOne(ctx, h.store.reader, []any{&p.run, &p.ordinal},
		`SELECT run, ordinal FROM plans JOIN scenarios USING (run, ordinal) JOIN runs ON id = run
		WHERE key = $1 AND environment = $2 AND phase = $3 AND status <> $4 AND project = $5 ORDER BY run DESC LIMIT 1`,
		key, h.environment, done, recordv1.Status_STATUS_NOT_RUN, h.project)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return h.store.Scenario(ctx, p.run, p.ordinal)
}
