package history

import (
	"context"
	"errors"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Failure says why a scenario did not pass.
type Failure struct {
	Ordinal uint32
	// Cause is the same for failures that differ only in ids, times and amounts.
	Cause string
	// Data is the explanation. It is opaque to the store.
	Data []byte
}

// Explain works out the cause and the data of a [Failure].
type Explain func(*recordv1.Scenario, []*recordv1.ComponentSpan) (cause string, data []byte, err error)

// Failures keeps the explanations of failures.
type Failures struct{ db *database.DB }

// NewFailures returns those in a database.
func NewFailures(db *database.DB) *Failures { return &Failures{db} }

func failureFields(f *Failure) []any { return []any{&f.Ordinal, &f.Cause, &f.Data} }

// explained is a new explanation, with the number of spans that it was made from.
type explained struct {
	Failure
	spans int
}

// OfRun returns, in order, why each of a run's scenarios has not passed. It keeps
// each explanation, until more spans come, so that later runs can be compared with it.
func (s *Failures) OfRun(ctx context.Context, run int64, explain Explain) ([]Failure, error) {
	failures, err := database.SelectAll(ctx, s.db.Reader, failureFields,
		`SELECT ordinal, coalesce(cause, ''), data FROM scenarios LEFT JOIN failures USING (run, ordinal) WHERE run = $1 AND phase = $2 AND status NOT IN ($3, $4)
		AND (status <> $5 OR attempts > 0) ORDER BY ordinal`,
		run, recordv1.Phase_PHASE_DONE, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_SKIPPED, recordv1.Status_STATUS_NOT_RUN)
	if err != nil {
		return nil, err
	}
	var unsaved []explained
	for i, failure := range failures {
		if failure.Cause != "" {
			continue
		}
		e, err := s.explain(ctx, run, failure.Ordinal, explain)
		if err != nil {
			return nil, err
		}
		failures[i] = e.Failure
		unsaved = append(unsaved, e)
	}
	for some := range slices.Chunk(unsaved, 500) {
		if err := s.save(run, some); err != nil {
			return nil, err
		}
	}
	return failures, nil
}

func (s *Failures) explain(ctx context.Context, run int64, ordinal uint32, explain Explain) (explained, error) {
	scenario, err := journal.New(s.db).Scenario(ctx, run, ordinal)
	if err != nil {
		return explained{}, err
	}
	spans, err := traces.NewSpans(s.db).List(ctx, run, ordinal)
	if err != nil {
		return explained{}, err
	}
	cause, data, err := explain(scenario, spans)
	if err != nil {
		return explained{}, err
	}
	return explained{Failure{Ordinal: ordinal, Cause: cause, Data: data}, len(spans)}, nil
}

// save leaves out an explanation whose scenario has got more spans meanwhile.
func (s *Failures) save(run int64, all []explained) error {
	return s.db.General.Write(func(tx *database.Tx) error {
		for _, e := range all {
			err := tx.Do(`INSERT INTO failures (run, ordinal, cause, data) SELECT run, ordinal, $3, $4 FROM scenarios
				WHERE run = $1 AND ordinal = $2 AND (SELECT count(*) FROM spans WHERE run = $1 AND ordinal = $2) = $5 ON CONFLICT DO NOTHING`,
				run, e.Ordinal, e.Cause, e.Data, e.spans)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Seen returns the latest run of a project, before one, that had a cause. That is 0 if there is none.
func (s *Failures) Seen(ctx context.Context, project, cause string, before int64) (int64, error) {
	var run int64
	err := database.SelectOne(ctx, s.db.Reader, database.Column(&run),
		`SELECT run FROM failures JOIN runs ON id = run WHERE cause = $1 AND run < $2 AND project = $3 ORDER BY run DESC LIMIT 1`, cause, before, project)
	if errors.Is(err, database.ErrNotFound) {
		return 0, nil
	}
	return run, err
}

// Recovered returns why the scenarios that have passed in a run had failed the time before, in its project and setup.
// A pass that somebody has continued is no recovery, and hides no failure before it.
func (s *Failures) Recovered(ctx context.Context, run *recordv1.Run) ([]Failure, error) {
	return database.SelectAll(ctx, s.db.Reader, failureFields,
		`SELECT failures.ordinal, failures.cause, failures.data FROM scenarios own JOIN plans own_plan USING (run, ordinal)
		JOIN plans earlier ON earlier.key = own_plan.key AND earlier.run = (
			SELECT plans.run FROM plans JOIN scenarios USING (run, ordinal) JOIN runs ON id = plans.run
			WHERE key = own_plan.key AND plans.run < $1 AND project = $2 AND environment = $3 AND variant = $7 AND trial = 0 AND cut = 0 AND status NOT IN (0, $5, $6)
			AND (continued = 0 OR status <> $4) ORDER BY plans.run DESC LIMIT 1)
		JOIN failures ON failures.run = earlier.run AND failures.ordinal = earlier.ordinal
		WHERE own.run = $1 AND own.status = $4 AND own.cut = 0 AND own.continued = 0 AND own_plan.key <> ''`,
		run.GetId(), run.GetProject(), run.GetEnvironment(), recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_NOT_RUN, recordv1.Status_STATUS_CANCELLED,
		verdict.SetupOf(run).Variant)
}
