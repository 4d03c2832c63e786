package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/tracecheck"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/touch"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/journal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/traces"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	// latestTraces is how many whole traces in a row must lack a component that was seen before. A cache may hide it from one.
	latestTraces = 3
	// A name that has sent nothing is offered up to maxOthers components, from a project's latest othersRuns runs.
	maxOthers  = 1000
	othersRuns = 50
)

// Traces says which components the latest traces of scenarios passed through. Trials and load runs do not count.
type Traces struct {
	db        *database.DB
	scenarios *journal.Journal
	spans     *traces.Spans
}

// NewTraces returns those in a database.
func NewTraces(db *database.DB) *Traces {
	return &Traces{db: db, scenarios: journal.New(db), spans: traces.NewSpans(db)}
}

// Sightings says, for each component, what the traces of a project's scenarios with some keys show.
// If spans that it needs may still be on their way, it waits a few seconds for them.
func (t *Traces) Sightings(ctx context.Context, project string, components, keys []string) ([]*recordv1.Sightings, error) {
	var all []*recordv1.Sightings
	for _, component := range components {
		s := &search{Traces: t, project: project, component: component, settled: t.db.Now().Add(-traces.ExportDelay)}
		found, err := s.run(ctx, keys)
		if err != nil {
			return nil, err
		}
		if !s.youngest.IsZero() {
			found, err = s.runOnceSettled(ctx, keys)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

// search looks for one component in the traces of one project.
type search struct {
	*Traces
	project, component string
	// heard says that the component has sent a span to some run.
	heard bool
	// A served scenario that ended after settled may lack spans. youngest is the last end of those that the search has missed.
	settled, youngest time.Time
}

func (s *search) runOnceSettled(ctx context.Context, keys []string) (*recordv1.Sightings, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(min(s.youngest.Add(traces.ExportDelay).Sub(s.db.Now()), traces.ExportDelay)):
	}
	s.settled = s.youngest
	return s.run(ctx, keys)
}

func (s *search) run(ctx context.Context, keys []string) (*recordv1.Sightings, error) {
	environments, err := database.SelectAll(ctx, s.db.Reader, database.Column[string],
		`SELECT DISTINCT environment FROM runs WHERE trial = 0 AND EXISTS (SELECT 1 FROM components WHERE name = $1 AND run = id)`, s.component)
	if err != nil {
		return nil, err
	}
	s.heard = environments != nil
	found := &recordv1.Sightings{Component: s.component, Heard: s.heard, Scenarios: map[string]*recordv1.Sighting{}, Hooks: map[string]int64{}}
	if !s.heard {
		found.Others, err = database.SelectAll(ctx, s.db.Reader, database.Column[string],
			`SELECT DISTINCT name FROM components WHERE run IN (SELECT id FROM runs WHERE project = $1 AND trial = 0 ORDER BY id DESC LIMIT $2) ORDER BY name LIMIT $3`,
			s.project, othersRuns, maxOthers)
		if err != nil {
			return nil, err
		}
	}
	if err := s.addPassages(ctx, found, keys, environments); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if found.GetScenarios()[key] != nil {
			continue
		}
		sighting, err := s.absence(ctx, key, environments)
		if err != nil {
			return nil, err
		}
		if sighting != nil {
			found.Scenarios[key] = sighting
		}
	}
	return found, nil
}

// passage is the latest trace in an environment that passed through the component: a scenario's, or that of a team's run-level hooks.
type passage struct {
	key, team, environment string
	run                    int64
}

// addPassages counts every trace that shows the component, however its scenario ended and whatever it ran against.
func (s *search) addPassages(ctx context.Context, found *recordv1.Sightings, keys, environments []string) error {
	passages, err := database.SelectAll(ctx, s.db.Reader, func(p *passage) []any { return []any{&p.key, &p.team, &p.environment, &p.run} },
		`SELECT key, CASE WHEN key = '' THEN plans.name ELSE '' END, environment, max(run)
		FROM components JOIN plans USING (run, ordinal) JOIN runs ON id = run
		WHERE components.name = $1 AND project = $2 AND trial = 0 GROUP BY 1, 2, 3 ORDER BY 4`, s.component, s.project)
	if err != nil {
		return err
	}
	wanted := map[string]bool{"": true}
	for _, key := range keys {
		wanted[key] = true
	}
	for _, p := range passages {
		if !wanted[p.key] {
			continue
		}
		gone, err := s.goneSince(ctx, p, environments)
		if err != nil {
			return err
		}
		switch {
		case gone:
		case p.key == "":
			found.Hooks[p.team] = p.run
		default:
			found.Scenarios[p.key] = &recordv1.Sighting{Run: p.run, Finding: &recordv1.Sighting_PassedThrough{PassedThrough: true}}
		}
	}
	return nil
}

// goneSince says that the latest traces after a passage all show that the component is no longer reached.
func (s *search) goneSince(ctx context.Context, p passage, environments []string) (bool, error) {
	since, err := s.soundTraces(ctx, p, environments, latestTraces)
	if err != nil || len(since) < latestTraces {
		return false, err
	}
	for _, t := range since {
		sighting, err := s.examine(ctx, t)
		if err != nil || sighting.GetClear() == nil {
			return false, err
		}
	}
	return true, nil
}

// absence returns what the latest sound trace of a scenario shows, or else why its latest trace is not sound. It is nil if there is none at all.
func (s *search) absence(ctx context.Context, key string, environments []string) (*recordv1.Sighting, error) {
	sound, err := s.soundTraces(ctx, passage{key: key}, environments, 1)
	if err != nil {
		return nil, err
	}
	if sound != nil {
		return s.examine(ctx, sound[0])
	}
	var latest *trace
	err = s.eachTrace(ctx, passage{key: key}, func(t trace) bool {
		if latest == nil {
			latest = &t
		}
		if s.doubt(t, environments) == onTheirWay && t.ended.After(s.youngest) {
			s.youngest = t.ended
		}
		return t.ended.After(s.settled)
	})
	if err != nil || latest == nil {
		return nil, err
	}
	return &recordv1.Sighting{Run: latest.run, Finding: &recordv1.Sighting_Doubt{Doubt: s.doubt(*latest, environments)}}, nil
}

// examine reads a sound trace that lacks the component. No older trace makes up for a hole in it, as the call that is hidden there may be new.
func (s *search) examine(ctx context.Context, t trace) (*recordv1.Sighting, error) {
	// The spans are read first, so that a run which retention deletes meanwhile is not taken for one with none.
	spans, err := s.spans.List(ctx, t.run, t.ordinal)
	if err != nil {
		return nil, err
	}
	scenario, err := s.scenarios.Scenario(ctx, t.run, t.ordinal)
	if errors.Is(err, database.ErrNotFound) {
		// Retention has just deleted the run.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if hole := tracecheck.Hole(scenario, spans); hole != "" {
		return &recordv1.Sighting{Run: t.run, Finding: &recordv1.Sighting_Doubt{Doubt: hole}}, nil
	}
	planned := scenario.GetPlan()
	whole := &recordv1.Clear{Steps: touch.Fingerprint(planned), Tags: planned.GetTags(), Teams: journal.SplitTeams(t.teams)}
	return &recordv1.Sighting{Run: t.run, Finding: &recordv1.Sighting_Clear{Clear: whole}}, nil
}

// soundTraces returns up to n of different runs that came after a passage, newest first. Such a trace is whole unless its spans show a hole.
func (s *search) soundTraces(ctx context.Context, after passage, environments []string, n int) ([]trace, error) {
	var sound []trace
	err := s.eachTrace(ctx, after, func(t trace) bool {
		if s.doubt(t, environments) == "" && !slices.ContainsFunc(sound, func(other trace) bool { return other.run == t.run }) {
			sound = append(sound, t)
		}
		return len(sound) < n
	})
	return sound, err
}

// trace is what decides whether the trace of one result is sound.
type trace struct {
	run                          int64
	ordinal                      uint32
	environment, variant, teams  string
	status                       recordv1.Status
	ended                        time.Time
	served, finished, closed     bool
	cut, continued               bool
	hasSpans, lostSpans, inInbox bool
}

const onTheirWay = "may still get spans"

// doubt says why a trace might not show the component though its scenario reaches it, or is empty.
func (s *search) doubt(t trace, environments []string) string {
	switch {
	case t.status != recordv1.Status_STATUS_PASSED:
		return "ended early"
	case t.cut:
		return "had a wait cut short"
	case t.continued:
		return "was continued after a failure"
	case t.variant != "":
		return "was made with " + t.variant + ", which may be a mock"
	case !t.finished:
		return "is part of a run that has not finished"
	case t.inInbox, !t.served && !t.closed, t.served && t.ended.After(s.settled) && s.heard:
		return onTheirWay
	case s.heard && t.lostSpans:
		return "may have lost spans"
	case s.heard && !t.hasSpans:
		return "has no span of any component"
	case s.heard && !slices.Contains(environments, t.environment):
		return "was made in environment " + t.environment + ", where " + s.component + " has never sent a span"
	}
	return ""
}

// A search of a scenario's traces mostly ends within the first page. One that finds no sound trace gives up after the second.
var tracePages = []int{4, 200}

// eachTrace visits those that came after a passage, newest first, for as long as visit returns true. A passage with no environment stands for all.
func (s *search) eachTrace(ctx context.Context, after passage, visit func(trace) bool) error {
	fields := func(t *trace) []any {
		return []any{
			&t.run, &t.ordinal, &t.environment, &t.variant, &t.teams, &t.status, database.Time(&t.ended),
			&t.served, &t.finished, &t.closed, &t.cut, &t.continued, &t.hasSpans, &t.lostSpans, &t.inInbox,
		}
	}
	offset := 0
	for _, size := range tracePages {
		page, err := database.SelectAll(ctx, s.db.Reader, fields,
			`SELECT plans.run, plans.ordinal, environment, variant, teams, status, ended, served, finished IS NOT NULL, closed, cut, continued,
				EXISTS (SELECT 1 FROM components c WHERE c.run = plans.run AND c.ordinal = plans.ordinal),
				EXISTS (SELECT 1 FROM gaps g WHERE g.run = plans.run AND g.ordinal = plans.ordinal),
				EXISTS (SELECT 1 FROM inbox i WHERE i.run = plans.run AND i.ordinal = plans.ordinal)
			FROM plans JOIN scenarios USING (run, ordinal) JOIN runs ON id = plans.run
			WHERE key = $1 AND plans.run > $2 AND $3 IN ('', plans.name) AND $4 IN ('', environment) AND project = $5 AND trial = 0 AND status NOT IN (0, $6)
			ORDER BY plans.run DESC LIMIT $7 OFFSET $8`,
			after.key, after.run, after.team, after.environment, s.project, recordv1.Status_STATUS_NOT_RUN, size, offset)
		if err != nil {
			return err
		}
		for _, t := range page {
			if !visit(t) {
				return nil
			}
		}
		if len(page) < size {
			return nil
		}
		offset += size
	}
	return nil
}
