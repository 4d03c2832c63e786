package journal

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Summary is a scenario without its steps. A time that it does not have is zero.
type Summary struct {
	Run     int64
	Ordinal uint32
	Stage   recordv1.Stage
	Key     string
	URI     string
	Line    uint32
	Feature string
	Name    string
	Teams   []string
	Steps   uint32

	Phase       recordv1.Phase
	Status      recordv1.Status
	Quarantined bool
	// Reason says why it did not run, or what holds it up.
	Reason string
	// Wakes is when its wait ends, and Deadline when the time of a "within" is up.
	Wakes, Deadline time.Time
	// CutShort says that an author, or --cut-waits, has cut a wait of it short.
	CutShort bool
	// Hold is the number of the hold that it is in, which ends at Wakes, or 0.
	Hold uint32
	// Continued says that somebody has continued it after a failure.
	Continued bool

	// The rest is set once it is done.
	PassingSteps uint32
	Attempts     uint32
	Duration     time.Duration
	Ended        time.Time
	// Unsettled says that a step may have had its effect, with nobody knowing.
	Unsettled bool
	// Build is a hash of its steps, and of the versions that it met.
	Build int64
}

// GetStage is for package verdict, which judges the API's summaries by the same getters.
func (s Summary) GetStage() recordv1.Stage { return s.Stage }

// GetPhase is for package verdict.
func (s Summary) GetPhase() recordv1.Phase { return s.Phase }

// GetStatus is for package verdict.
func (s Summary) GetStatus() recordv1.Status { return s.Status }

// GetUnsettled is for package verdict.
func (s Summary) GetUnsettled() bool { return s.Unsettled }

// GetQuarantined is for package verdict.
func (s Summary) GetQuarantined() bool { return s.Quarantined }

// GetContinued is for package verdict.
func (s Summary) GetContinued() bool { return s.Continued }

// GetHold is for package verdict.
func (s Summary) GetHold() uint32 { return s.Hold }

const summaryColumns = `run, ordinal, scenarios.stage, key, uri, line, feature, name, teams, phase, status, reason, wake_at,
	steps, passing, attempts, took, unsettled, ended, build, quarantined, cut, deadline, CASE WHEN wake_at IS NULL THEN 0 ELSE hold END, continued`

func summaryFields(s *Summary) []any {
	teams := database.Scanner[string](func(teams string) { s.Teams = SplitTeams(teams) })
	return []any{
		&s.Run, &s.Ordinal, &s.Stage, &s.Key, &s.URI, &s.Line, &s.Feature, &s.Name, teams, &s.Phase, &s.Status, &s.Reason, database.Time(&s.Wakes),
		&s.Steps, &s.PassingSteps, &s.Attempts, &s.Duration, &s.Unsettled, database.Time(&s.Ended), &s.Build, &s.Quarantined, &s.CutShort, database.Time(&s.Deadline),
		&s.Hold, &s.Continued,
	}
}

// SplitTeams reads the teams column of a plan.
func SplitTeams(teams string) []string {
	return strings.FieldsFunc(teams, func(r rune) bool { return r == ',' })
}

// SelectSummaries is for the other parts of the store. clauses is a query from its FROM on, and must join scenarios and plans.
func SelectSummaries(ctx context.Context, from database.Source, clauses string, args ...any) ([]Summary, error) {
	return database.SelectAll(ctx, from, summaryFields, `SELECT `+summaryColumns+` `+clauses, args...)
}

// Summaries returns up to n of a run's scenarios in order, starting at one.
func (j *Journal) Summaries(ctx context.Context, run int64, first uint32, n int) ([]Summary, error) {
	return summaryPage(ctx, j.db.Reader, run, first, n)
}

func summaryPage(ctx context.Context, from database.Source, run int64, first uint32, n int) ([]Summary, error) {
	return SelectSummaries(ctx, from, `FROM scenarios JOIN plans USING (run, ordinal)
		WHERE run = $1 AND ordinal >= $2 ORDER BY ordinal LIMIT $3`, run, min(first, math.MaxInt32), n)
}

// The first page is small, since many visitors stop early.
const (
	firstPageSize = 200
	pageSize      = 5000
)

// EachSummary visits a run's scenarios in order, starting at one, for as long as visit returns true.
func (j *Journal) EachSummary(ctx context.Context, run int64, first uint32, visit func(Summary) bool) error {
	size := firstPageSize
	for {
		page, err := j.Summaries(ctx, run, first, size)
		if err != nil {
			return err
		}
		for _, summary := range page {
			if !visit(summary) {
				return nil
			}
		}
		if len(page) < size {
			return nil
		}
		first = page[len(page)-1].Ordinal + 1
		size = pageSize
	}
}
