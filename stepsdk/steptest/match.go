package steptest

import (
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

func (s *Scenario) match(text string) (*stepv1.Pattern, *stepv1.Step) {
	s.t.Helper()
	var owner *stepv1.Pattern
	var places []string
	step := &stepv1.Step{Text: text}
	for _, p := range s.steps.Manifest.GetPatterns() {
		compiled, err := pattern.Compile(p, s.steps.Manifest.Types())
		if err != nil {
			// New has reported it.
			continue
		}
		match, err := compiled.Match(text)
		if err != nil {
			s.t.Fatal(err)
		}
		if match != nil {
			owner = p
			step.Arguments = match.Arguments
			places = append(places, registry.Place(p.GetLocation()))
		}
	}
	if len(places) == 0 {
		s.t.Fatalf("undefined step %q: no pattern of team %s matches it", text, s.steps.Manifest.GetTeam())
	} else if len(places) > 1 {
		s.t.Fatalf("ambiguous step %q: it matches the patterns at %s", text, strings.Join(places, " and "))
	}
	return owner, step
}
