// Package queue decides who runs what. It gives out claims, takes the commits that are made under
// them, and keeps the locks, the loans of test data, the seats under teams' caps, the overruns and the waits.
//
// It is the only package that changes a scenario's phase or adds to its journal.
package queue

import (
	"context"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	queued  = recordv1.Phase_PHASE_QUEUED
	running = recordv1.Phase_PHASE_RUNNING
	waiting = recordv1.Phase_PHASE_WAITING
	ready   = recordv1.Phase_PHASE_READY
	done    = recordv1.Phase_PHASE_DONE
)

// Queue gives out the scenarios, and takes their commits.
type Queue struct{ db *database.DB }

// New returns the queue in a database.
func New(db *database.DB) *Queue { return &Queue{db} }

// Scope is the runs that a question is about: the one with this id, or [Served].
type Scope int64

// Served is the open runs that any coordinator which serves may execute.
const Served Scope = 0

// inScope is true for the rows of the scope in $1.
const inScope = `run IN (SELECT id FROM runs WHERE closed = 0 AND (id = $1 OR $1 = 0 AND served = 1))`

// RunsWithWork returns the served runs that are not simply waiting for a timer or for a coordinator's step.
func (q *Queue) RunsWithWork(ctx context.Context) ([]int64, error) {
	return database.SelectAll(ctx, q.db.Reader, database.Column[int64], `SELECT id FROM runs WHERE closed = 0 AND served = 1 AND (cancelled IS NOT NULL OR load IS NOT NULL
		OR EXISTS (SELECT 1 FROM scenarios WHERE run = id AND phase IN ($1, $2) AND scenarios.stage = runs.stage)
		OR NOT EXISTS (SELECT 1 FROM scenarios WHERE run = id AND phase IN ($3, $4)))`, queued, ready, running, waiting)
}
