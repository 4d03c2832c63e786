package record

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Explain says why a scenario did not pass.
type Explain func(*recordv1.Scenario, []*recordv1.ComponentSpan) *apiv1.Failure

// Failures returns, in order, why each of a run's scenarios has not passed. It keeps
// each explanation, until more spans come, so that later runs can be compared with it.
func (s *Store) Failures(ctx context.Context, run int64, explain Explain) ([]*apiv1.Failure, error) {
	failures, err := selectAll(ctx, s.reader, fresh(func(f *apiv1.Failure) []any { return []any{message{f}, &f.Ordinal} }),
		`SELECT data, ordinal FROM scenarios LEFT JOIN failures USING (run, ordinal) WHERE run = $1 AND phase = $2 AND status NOT IN ($3, $4)
		AND (status <> $5 OR attempts > 0) ORDER BY ordinal`,
		run, done, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_SKIPPED, recordv1.Status_STATUS_NOT_RUN)
	var rows [][]any
	for i := 0; err == nil && i < len(failures); i++ {
		if failures[i].GetCause() == "" {
			var row []any
			failures[i], row, err = s.explain(ctx, run, failures[i].GetOrdinal(), explain)
			rows = append(rows, row)
		}
	}
	for some := range slices.Chunk(rows, 500) {
		if err == nil {
			err = s.library.write(func(c *connection) error { return keepFailures(c, some) })
		}
	}
	return failures, err
}

func (s *Store) explain(ctx context.Context, run int64, ordinal uint32, explain Explain) (*apiv1.Failure, []any, error) {
	scenario, err := s.Scenario(ctx, run, ordinal)
	if err != nil {
		return nil, nil, err
	}
	spans, err := s.Spans(ctx, run, ordinal)
	if err != nil {
		return nil, nil, err
	}
	failure := explain(scenario, spans)
	encoded, err := proto.Marshal(failure)
	return failure, []any{run, ordinal, failure.GetCause(), encoded, len(spans)}, err
}

func keepFailures(c *connection, rows [][]any) error {
	for _, row := range rows {
		err := c.do(`INSERT INTO failures (run, ordinal, cause, data) SELECT run, ordinal, $3, $4 FROM scenarios
			WHERE run = $1 AND ordinal = $2 AND (SELECT count(*) FROM spans WHERE run = $1 AND ordinal = $2) = $5 ON CONFLICT DO NOTHING`, row...)
		if err != nil {
			return err
		}
	}
	return nil
}

// Seen returns the latest run of a project, before one, that had a cause. That is 0 if there is none.
func (s *Store) Seen(ctx context.Context, project, cause string, before int64) (int64, error) {
	runs, err := selectAll(ctx, s.reader, column[int64],
		`SELECT run FROM failures JOIN runs ON id = run WHERE cause = $1 AND run < $2 AND project = $3 ORDER BY run DESC LIMIT 1`, cause, before, project)
	return append(runs, 0)[0], err
}
