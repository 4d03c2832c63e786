package tracecheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// A message never repeats a value of the table, which may be a secret.

const (
	maxShown = 5
	maxText  = 200
)

func oneLine(s string) string { return text.Clip(strings.Join(strings.Fields(s), " "), maxText) }

func (s *span) title() string { return oneLine(s.component + ": " + s.GetName()) }

// noun names a number of the spans that a filter picks, as in "2 such calls from orders to finance".
func (p *selection) noun(n int) string {
	words := []string{fmt.Sprint(n)}
	if p.Rows != nil {
		words = append(words, "such")
	}
	if p.Failed {
		words = append(words, "failed")
	}
	plural := "s"
	if n == 1 {
		plural = ""
	}
	switch {
	case p.Caller != "":
		words = append(words, "call"+plural, "from", p.Caller, "to", p.Component)
	case p.Component != "":
		words = append(words, "span"+plural, "of", p.Component)
	default:
		words = append(words, "span"+plural)
	}
	return strings.Join(words, " ")
}

func (p *selection) counted(wanted string) string {
	return fmt.Sprintf("the trace has %s, and should have %s", p.noun(len(p.matching)), wanted)
}

// show lists some spans, each with what it has for the rows of the table.
func (p *selection) show(heading string, spans []*span) string {
	if len(spans) == 0 {
		return ""
	}
	lines := []string{"", heading}
	for _, s := range spans[:min(len(spans), maxShown)] {
		lines = append(lines, "  "+p.describe(s))
	}
	if len(spans) > maxShown {
		lines = append(lines, fmt.Sprintf("  and %d more", len(spans)-maxShown))
	}
	return strings.Join(lines, "\n")
}

func (p *selection) describe(s *span) string {
	parts := []string{s.title()}
	if caller := s.caller(); caller != "" {
		parts = append(parts, "called by "+oneLine(caller))
	} else if s.parent != nil && s.parent.origin != ofComponent {
		parts = append(parts, "called by a step")
	}
	parts = append(parts, duration.Format(s.took()))
	for _, row := range p.Rows {
		value, has := s.value(row.Key)
		if !has {
			parts = append(parts, "no "+row.Key)
		} else if row.Key != builtin.KeyName {
			parts = append(parts, row.Key+" = "+oneLine(value))
		}
	}
	if s.GetFailed() {
		parts = append(parts, strings.TrimSuffix("failed: "+oneLine(s.GetError()), ": "))
	}
	return strings.Join(parts, ", ")
}

// showNearest lists the spans that differ least from what is asked for.
func (j judge) showNearest(p *selection) string {
	spans := slices.Clone(p.scope)
	if spans == nil {
		spans = slices.Clone(j.trace.spans)
	}
	distances := map[*span]int{}
	for _, s := range spans {
		distances[s] = p.distance(s)
	}
	slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Compare(distances[a], distances[b]) })
	return p.show("The nearest spans:", spans)
}

// distance counts first the things in which a span differs, and then the letters.
func (p *selection) distance(s *span) int {
	const perDifference = 1000
	total := 0
	compare := func(wanted, value string) {
		if wanted != "" && wanted != value {
			total += perDifference + spelling.Distance(wanted, value)
		}
	}
	compare(p.Component, s.component)
	compare(p.Caller, s.caller())
	for _, row := range p.Rows {
		value, _ := s.value(row.Key)
		compare(row.Value, value)
	}
	return total
}
