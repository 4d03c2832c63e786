package queue

import (
	"context"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func (t *claimer) stageBusy() (bool, error) {
	return t.tx.Exists(`SELECT 1 FROM scenarios WHERE run = $1 AND phase IN ($3, $4, $5, $6) AND stage <= $2`, t.run, t.stage, queued, running, waiting, ready)
}

func (t *claimer) nextStage() error {
	switch t.stage {
	case recordv1.Stage_STAGE_TEAR_DOWN:
		t.Finished = true
		return t.tx.Do(`UPDATE runs SET finished = $2, secrets = NULL, locking = 0 WHERE id = $1`, t.run, t.now)
	case recordv1.Stage_STAGE_SET_UP:
		if err := t.dropUnprepared(); err != nil {
			return err
		}
	}
	t.stage++
	return t.tx.Do(`UPDATE runs SET stage = $2 WHERE id = $1`, t.run, t.stage)
}

// dropUnprepared drops the scenarios of each team whose set-up did not pass.
func (t *claimer) dropUnprepared() error {
	// Each name comes between commas, as in the plans of the scenarios.
	teams, err := database.SelectAll(context.Background(), t.tx, database.Column[string],
		`SELECT teams FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase = $2 AND stage = $3 AND status NOT IN ($4, $5)`,
		t.run, done, recordv1.Stage_STAGE_SET_UP, recordv1.Status_STATUS_PASSED, recordv1.Status_STATUS_SKIPPED)
	if err != nil {
		return err
	}
	for _, team := range teams {
		reason := "a before-run hook of team " + strings.Trim(team, ",") + " did not pass"
		err := t.tx.Do(`UPDATE scenarios SET phase = $5, status = $6, reason = $7 WHERE run = $1 AND phase = $2 AND stage = $3
			AND ordinal IN (SELECT ordinal FROM plans WHERE run = $1 AND teams LIKE $4)`,
			t.run, queued, recordv1.Stage_STAGE_SCENARIOS, "%"+team+"%", done, recordv1.Status_STATUS_NOT_RUN, reason)
		if err != nil {
			return err
		}
	}
	return nil
}

// cancel drops what has not begun, and wakes what waits so that it can clean up.
func (t *claimer) cancel() error {
	if err := dropQueue(t.tx, t.run, "the run was cancelled"); err != nil {
		return err
	}
	return t.tx.Do(`UPDATE scenarios SET phase = $2, wake_at = NULL WHERE run = $1 AND wake_at IS NOT NULL`, t.run, ready)
}

func dropQueue(tx *database.Tx, run int64, reason string) error {
	dropped, err := tx.Exec(`UPDATE scenarios SET phase = $4, status = $5, reason = $6 WHERE run = $1 AND phase = $2 AND stage < $3`,
		run, queued, recordv1.Stage_STAGE_TEAR_DOWN, done, recordv1.Status_STATUS_NOT_RUN, reason)
	if err != nil || dropped == 0 {
		return err
	}
	return tx.Do(`DELETE FROM lock_queue WHERE run = $1`, run)
}

// dropKind ends the scenarios of a kind that have not begun as not run. A kind that borrows nothing stands for all with its locks.
func dropKind(tx *database.Tx, run int64, k kind, reason string) error {
	const ofKind = `run = $1 AND locks = $2 AND $3 IN (0, borrows)`
	err := tx.Do(`UPDATE scenarios SET phase = $5, status = $6, reason = $7 WHERE `+ofKind+` AND phase = $4 AND stage = (SELECT stage FROM runs WHERE id = $1)`,
		run, k.locks, k.borrows, queued, done, recordv1.Status_STATUS_NOT_RUN, reason)
	if err != nil {
		return err
	}
	return tx.Do(`DELETE FROM lock_queue WHERE `+ofKind, run, k.locks, k.borrows)
}

// GiveUp finishes a run at once. Each scenario that is not done ends with an unknown outcome, and this process then holds the run.
// It is only for a record that no coordinator uses.
func (q *Queue) GiveUp(ctx context.Context, id int64, reason string) error {
	run, err := runs.Read(ctx, q.db.Reader, id)
	if err != nil {
		return err
	}
	fields := func(claim *Claim) []any {
		return []any{&claim.Run, &claim.Ordinal, &claim.epoch, &claim.borrows, &claim.plan}
	}
	claims, err := database.SelectAll(ctx, q.db.Reader, database.Pointers(fields),
		`SELECT run, ordinal, epoch, borrows, plan FROM scenarios JOIN plans USING (run, ordinal) WHERE run = $1 AND phase <> $2`, id, done)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		state, err := replay(ctx, q.db.Reader, run, claim)
		if err != nil {
			return err
		}
		state.GiveUp(reason, q.db.Now())
		facts, _ := state.Unsaved()
		if err := q.Commit(claim, Change{Facts: facts, Phase: done, Ended: state.Scenario(), RowsInDoubt: reason}); err != nil {
			return err
		}
	}
	return q.db.Decisions.Exec(`UPDATE runs SET finished = $2, secrets = NULL, locking = 0, holder = $3 WHERE id = $1`, id, q.db.Now(), q.db.ID())
}
