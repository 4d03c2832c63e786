package plan

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// split is [wait.Split] that also reads moments.
func (p *Planner) split(text string, s sentence) (*recordv1.Wait, string, error) {
	w, rest, err := wait.Split(text, s.language)
	if w != nil || err != nil {
		return w, rest, err
	}
	w, rest = wait.SplitMoment(text, s.language)
	if w == nil || !p.meansMoment(w, text, s) {
		return nil, text, nil
	}
	if err := wait.CheckAfterMoment(w, rest); err != nil {
		return nil, text, err
	}
	return w, rest, nil
}

// meansMoment tells "at end-of-day" from "at checkout". It takes a word for a moment that the calendar lacks
// if it looks like one, so that the step is refused and no parameter swallows it.
func (p *Planner) meansMoment(w *recordv1.Wait, text string, s sentence) bool {
	clock := p.catalog.Clock()
	name := w.GetAtMoment()
	if s.timed || clock != nil && clock.Has(name) {
		return true
	}
	if !p.owned(text[len(w.GetText()):], s) {
		return false
	}
	if wait.LooksLikeMoment(w) {
		return true
	}
	if clock == nil {
		// Those who only ask which teams take part must not miss one for want of a calendar.
		return !p.owned(text, s)
	}
	return clock.Near(name)
}

// owned is true also if a pattern takes too long, which the reading of the step then reports.
func (p *Planner) owned(text string, s sentence) bool {
	matches, _, err := p.match(text, s)
	return len(matches) > 0 || err != nil
}

// alludedMoment returns the moment that a step starts with in other words, or "".
func (p *Planner) alludedMoment(text string, s sentence) string {
	if clock := p.catalog.Clock(); clock != nil {
		return clock.Alluded(text, s.language)
	}
	return ""
}

// keepsOwnStep says whether patterns that start with the word of a wait on the calendar own their step, whoever owns the rest of it.
// Teams wrote such steps before there were calendars. Only a parameter that takes one of the calendar's moments has no such claim.
func (p *Planner) keepsOwnStep(w *recordv1.Wait, own []catalog.Match) bool {
	if !wait.OnCalendar(w) || len(own) == 0 {
		return false
	}
	clock := p.catalog.Clock()
	if clock == nil || !clock.Has(w.GetAtMoment()) {
		return true
	}
	return slices.ContainsFunc(own, func(m catalog.Match) bool { return strings.Contains(strings.ToLower(m.GetSource()), w.GetAtMoment()) })
}
