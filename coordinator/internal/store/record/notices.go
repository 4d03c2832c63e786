package record

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Notice is a message about a run, on its way to one of the operator's targets.
type Notice struct {
	Run    int64
	Target string
	// ID is the same for every try.
	ID    string
	Body  []byte
	Made  time.Time
	Tries int
}

// AddNotices stores each unless its run has had one for that target.
func (s *Store) AddNotices(notices []Notice) error {
	return s.library.write(func(c *connection) (err error) {
		for _, n := range notices {
			err = cmp.Or(err, c.do(`INSERT INTO notices (run, target, id, body, made, due) VALUES ($1, $2, $3, $4, $5, $5) ON CONFLICT DO NOTHING`, n.Run, n.Target, n.ID, n.Body, s.Now()))
		}
		return err
	})
}

// Notified returns the targets that have notices on their way, each with the time of its next try.
func (s *Store) Notified(ctx context.Context) (map[string]time.Time, error) {
	rows, err := selectAll(ctx, s.reader, func(n *Notice) []any { return []any{&n.Target, moment(&n.Made)} }, `SELECT target, max(due) FROM notices WHERE due IS NOT NULL GROUP BY target`)
	due := map[string]time.Time{}
	for _, n := range rows {
		due[n.Target] = n.Made
	}
	return due, err
}

// TakeNotice returns a target's oldest notice, and keeps others from the target for a while. A target
// is as late as its latest notice, so a pause that one of them was told to keep holds for all.
func (s *Store) TakeNotice(target string, lease time.Duration) (n Notice, err error) {
	err = s.library.write(func(c *connection) error {
		return selectOne(context.Background(), c, []any{&n.Run, &n.Target, &n.ID, &n.Body, moment(&n.Made), &n.Tries},
			`UPDATE notices SET due = $3, tries = tries + 1 WHERE target = $1 AND run = (SELECT min(run) FROM notices WHERE target = $1 AND due IS NOT NULL HAVING max(due) <= $2)
			RETURNING run, target, id, body, made, tries`, target, s.Now(), s.Now().Add(lease))
	})
	return n, err
}

// SettleNotice sets a notice's next try, or with a zero time ends it. The target's other notices then wait for a pause.
func (s *Store) SettleNotice(n Notice, next time.Time, pause time.Duration, problem string) error {
	return s.library.write(func(c *connection) error {
		err := cmp.Or(
			c.do(`UPDATE notices SET due = $3 WHERE run = $1 AND target = $2`, n.Run, n.Target, next),
			c.do(`UPDATE notices SET due = $2 WHERE target = $1 AND due < $2`, n.Target, s.Now().Add(pause)))
		if err == nil && next.IsZero() && problem != "" {
			err = s.noteRun(c, n.Run, "(notifications)", fmt.Sprintf("could not tell %s (%s) of run", n.Target, problem))
		}
		return err
	})
}

// Recovered returns why the scenarios that have passed in a run had failed the time before, in its project and setup.
func (s *Store) Recovered(ctx context.Context, run *recordv1.Run) ([]*apiv1.Failure, error) {
	return selectAll(ctx, s.reader, fresh(func(f *apiv1.Failure) []any { return []any{message{f}} }),
		`SELECT failures.data FROM scenarios own JOIN plans own_plan USING (run, ordinal)
		JOIN plans earlier ON earlier.key = own_plan.key AND earlier.run = (
			SELECT plans.run FROM plans JOIN scenarios USING (run, ordinal) JOIN runs ON id = plans.run
			WHERE key = own_plan.key AND plans.run < $1 AND project = $2 AND environment = $3 AND variant = $7 AND trial = 0 AND status NOT IN (0, $5, $6) ORDER BY plans.run DESC LIMIT 1)
		JOIN failures ON failures.run = earlier.run AND failures.ordinal = earlier.ordinal
		WHERE own.run = $1 AND own.status = $4 AND own_plan.key <> ''`,
		run.GetId(), run.GetProject(), run.GetEnvironment(), recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_NOT_RUN, recordv1.Status_STATUS_CANCELLED,
		verdict.SetupOf(run).Variant)
}
