package retention

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/runs"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Labels is those of a run.
type Labels map[string]string

// Has says whether it has all of some others.
func (l Labels) Has(others Labels) bool { return len(l.shared(others)) == len(others) }

func (l Labels) shared(others Labels) Labels {
	shared := maps.Clone(l)
	maps.DeleteFunc(shared, func(key, value string) bool { return others[key] != value })
	return shared
}

// expiredFailure is a result that was no pass, in a run that retention has deleted.
type expiredFailure struct {
	verdict.Result
	labels Labels
	// cleared holds the labels that it shares with each later result that has been deleted too.
	cleared []Labels
}

func (f *expiredFailure) clearedFor(labels Labels) bool {
	return slices.ContainsFunc(f.cleared, func(shared Labels) bool { return shared.Has(labels) })
}

func expiredFailureFields(f *expiredFailure) []any {
	f.Phase = recordv1.Phase_PHASE_DONE
	f.RunFinished = true
	f.Deleted = true
	return []any{
		&f.Key, &f.Run, &f.Ordinal, &f.Setup.Environment, &f.Setup.Variant, database.JSON(&f.labels), database.JSON(&f.cleared),
		database.Time(&f.Submitted), database.Time(&f.Ended), &f.Status, &f.Unsettled, &f.CutShort, &f.HookFailed, &f.Continued,
	}
}

func selectExpiredFailures(ctx context.Context, from database.Source, condition string, args ...any) ([]*expiredFailure, error) {
	return database.SelectAll(ctx, from, database.Pointers(expiredFailureFields),
		`SELECT key, run, ordinal, environment, variant, labels, cleared, submitted, ended, status, unsettled, cut, hook_failed, continued
		FROM expired_failures WHERE `+condition, args...)
}

// Wanted says which runs a gate goes by.
type Wanted struct {
	// With no label, no trial counts.
	Labels Labels
	// Component is empty unless the gate is for one version.
	Component, Version string
}

// of returns the labels that a failure must have. One whose run has met no version of the component counts against every one.
func (w Wanted) of(f *expiredFailure) Labels {
	labels := Labels{}
	maps.Copy(labels, w.Labels)
	if len(labels) == 0 {
		labels[noTrialKey] = yes
	}
	if w.Component != "" && f.labels.knowsVersionOf(w.Component) {
		labels[versionKey(w.Component, w.Version)] = yes
	}
	return labels
}

// ExpiredFailures returns the results that still stand for a gate, of the runs that retention has deleted.
func (s *Retention) ExpiredFailures(ctx context.Context, project string, wanted Wanted) ([]verdict.Result, error) {
	all, err := selectExpiredFailures(ctx, s.db.Reader, `project = $1`, project)
	if err != nil {
		return nil, err
	}
	var standing []verdict.Result
	for _, f := range all {
		labels := wanted.of(f)
		if f.labels.Has(labels) && !f.clearedFor(labels) {
			standing = append(standing, f.Result)
		}
	}
	return standing, nil
}

// keepForGate keeps the failures of a run that is about to be deleted, and lets its results clear those that were kept before.
func keepForGate(tx *database.Tx, id int64) error {
	ctx := context.Background()
	run, err := runs.Read(ctx, tx, id)
	if err != nil || run.GetLoad() != nil || run.GetTrial() && len(run.GetLabels()) == 0 {
		return err
	}
	labels, err := labelsOf(ctx, tx, run)
	if err != nil {
		return err
	}
	kept, err := selectExpiredFailures(ctx, tx, `project = $1 AND environment = $2 AND key IN (SELECT key FROM plans WHERE run = $3)`,
		run.GetProject(), run.GetEnvironment(), id)
	if err != nil {
		return err
	}
	byKey := map[string][]*expiredFailure{}
	for _, f := range kept {
		byKey[f.Key] = append(byKey[f.Key], f)
	}
	return journal.VisitResults(ctx, tx, run, func(r verdict.Result) error {
		for _, earlier := range byKey[r.Key] {
			if !r.Replaces(earlier.Result) {
				continue
			}
			if err := clearExpiredFailure(tx, run, labels.certain, earlier); err != nil {
				return err
			}
		}
		if r.Proven() {
			return nil
		}
		return insertExpiredFailure(tx, run, labels.all, r)
	})
}

func clearExpiredFailure(tx *database.Tx, by *recordv1.Run, labels Labels, f *expiredFailure) error {
	const row = ` WHERE project = $1 AND key = $2 AND run = $3 AND ordinal = $4`
	shared := f.labels.shared(labels)
	switch {
	case len(shared) == len(f.labels):
		return tx.Do(`DELETE FROM expired_failures`+row, by.GetProject(), f.Key, f.Run, f.Ordinal)
	case len(shared) == 0 || f.clearedFor(shared):
		return nil
	}
	cleared, err := json.Marshal(append(f.cleared, shared))
	if err != nil {
		return err
	}
	return tx.Do(`UPDATE expired_failures SET cleared = $5`+row, by.GetProject(), f.Key, f.Run, f.Ordinal, cleared)
}

func insertExpiredFailure(tx *database.Tx, run *recordv1.Run, labels Labels, r verdict.Result) error {
	encoded, err := json.Marshal(labels)
	if err != nil {
		return err
	}
	return tx.Do(`INSERT INTO expired_failures (project, key, run, ordinal, environment, variant, labels, cleared, submitted, ended, status, unsettled, cut, hook_failed, continued)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		run.GetProject(), r.Key, r.Run, r.Ordinal, r.Setup.Environment, r.Setup.Variant, encoded, []byte("[]"),
		r.Submitted, r.Ended, r.Status, r.Unsettled, r.CutShort, r.HookFailed, r.Continued)
}
