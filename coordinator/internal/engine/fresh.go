package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// seed fixes the fresh values of the attempt that has just started. The run's uid is random, so no other record has them.
func (s *State) seed() {
	if !slices.ContainsFunc(s.steps, (*recordv1.Step).GetFresh) {
		return
	}
	s.record(&recordv1.Fact{Kind: &recordv1.Fact_Seeded{Seeded: s.freshSeed()}})
}

// freshSeed works the seed out for an attempt that has recorded none, as a team's own file may have fresh values too.
func (s *State) freshSeed() *recordv1.Seeded {
	if s.seeded != nil {
		return s.seeded
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s fresh %d", s.name(), len(s.scenario.GetAttempts())))
	seeded := &recordv1.Seeded{Seed: sum[:16]}
	// With an unknown zone, only a step that needs the date fails.
	if zone, err := wait.Zone(s.run.GetTimeZone()); err == nil {
		seeded.Today = s.attempt.GetStarted().AsTime().In(zone).Format(time.DateOnly)
	}
	if today, err := wait.ClockOf(s.run).Today(s.attempt.GetStarted().AsTime()); err == nil {
		seeded.CalendarToday = today.Format(time.DateOnly)
	}
	return seeded
}

func (s *State) values() reference.Values {
	return reference.Values{
		Session: s.session, Earlier: s.earlierSessions(), Parameters: s.run.GetParameters(), Seeded: s.seeded, Lent: s.lent,
		WorkingDays: s.run.GetCalendar().GetDays(),
	}
}

// shownFreshValues returns those in the current step's table and doc string, each once, with secrets hidden.
func (s *State) shownFreshValues() []*recordv1.FreshValue {
	step := s.steps[s.cursor]
	if !step.GetFresh() {
		return nil
	}
	var shown []*recordv1.FreshValue
	var named mask.Masker
	values := s.values()
	seen := map[reference.Reference]bool{}
	for _, r := range reference.InData(step) {
		if !r.IsFresh() || seen[r] {
			continue
		}
		seen[r] = true
		// This cannot fail: the step has been resolved from the same values.
		value, _ := values.LookUp(r)
		value = s.masker().Text(value)
		shown = append(shown, &recordv1.FreshValue{Reference: r.String(), Value: named.Field(mask.KeyName(r.Path), value)})
	}
	return shown
}
