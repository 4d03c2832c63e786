package simulation

import (
	"fmt"
	"slices"
	"strings"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// freshWord is the doc string of every step.
const freshWord = "${new.word}"

// compose may put the last steps of a scenario in a composite step, or add a composite step that "within" repeats.
func (w *world) compose(s *scenario) {
	switch {
	case w.chance(0.2):
		s.composed = 1 + w.random.IntN(len(s.steps))
	case w.chance(0.15):
		last := polledCheck(w, pick(w.scheduler, w.mix.teams...), "r2")
		first := check(w, pick(w.scheduler, w.mix.teams...), "r1")
		first.within = last.within
		s.steps = append(s.steps, first, last)
		s.composed = 2
		s.round = true
	}
}

func linesOf(steps []step) []*recordv1.Step {
	var lines []*recordv1.Step
	for _, step := range steps {
		lines = append(lines, &recordv1.Step{Text: step.text(), DocString: &stepv1.DocString{Content: freshWord}})
	}
	return lines
}

// write returns the steps of a scenario's own lines, and the text of its composite step.
func (s *scenario) write() (lines []*recordv1.Step, definition string) {
	for _, r := range s.requests {
		lines = append(lines, r.line())
	}
	if s.composed == 0 {
		return append(lines, linesOf(s.steps)...), ""
	}
	end := len(s.steps) - s.added
	own := end - s.composed
	use := step{sentence: s.heading}
	var text strings.Builder
	fmt.Fprintf(&text, "Step: %s\n", s.heading)
	for i, inner := range s.steps[own:end] {
		// The wait of the first step stands in front of the composite step.
		if i == 0 {
			use.after = inner.after
			inner.after = 0
		}
		if s.round {
			use.within = inner.within
			inner.within = 0
		}
		fmt.Fprintf(&text, "* %s\n```\n%s\n```\n", inner.text(), freshWord)
	}
	return slices.Concat(lines, linesOf(s.steps[:own]), []*recordv1.Step{{Text: use.text()}}, linesOf(s.steps[end:])), text.String()
}
