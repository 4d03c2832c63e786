package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/touch"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

// ErrUntouched refuses a selection in which no scenario of any shard touches the filter's names.
var ErrUntouched = errors.New("no scenario of the selection touches")

// Keys returns those of the scenarios whose traces the selection may need: none, unless it goes by what they touch.
func (s *Selection) Keys() []string {
	if len(s.Filter.Touching) == 0 {
		return nil
	}
	var keys []string
	for _, scenario := range s.named {
		keys = append(keys, scenario.Plan.GetKey())
	}
	return keys
}

// Touching returns the selection as it is once the teams are known, with only the scenarios that touch the filter's names.
// Their plans say why.
func (s *Selection) Touching(c *catalog.Catalog) (*Selection, error) {
	picked, err := s.pickedAgain(c)
	if err != nil {
		return nil, err
	}
	picked, reasons, err := picked.touched(c)
	for scenario, reason := range reasons {
		scenario.Plan.Chosen = reason.Text
	}
	return picked, err
}

// touched comes after the shards are dealt. Their jobs see different traces, as each adds its own, and
// each scenario must still be the concern of exactly one.
func (s *Selection) touched(c *catalog.Catalog) (*Selection, map[*gherkin.Scenario]touch.Reason, error) {
	names := s.Filter.Touching
	if len(names) == 0 {
		return s, nil, nil
	}
	judge := touch.NewJudge(c.WithProject(s.Composites), s.Sightings)
	all := slices.Concat(s.Scenarios, s.otherShards)
	reasons := map[*gherkin.Scenario]touch.Reason{}
	for _, scenario := range all {
		if reason := judge.Why(scenario.Plan, names...); reason.Text != "" {
			reasons[scenario] = reason
		}
	}
	rest := *s
	rest.Remarks = nil
	for _, name := range names {
		silence := judge.Silence(name)
		// While nothing is left out, a mistyped name does no harm, and a component may send its first span.
		if judge.Unknown(name) && len(reasons) < len(all) {
			return nil, nil, errors.New("--touching: " + silence)
		}
		if silence != "" {
			rest.Remarks = append(rest.Remarks, silence+".")
		}
	}
	if len(reasons) == 0 && s.Faults == nil {
		return nil, nil, fmt.Errorf("%w %s", ErrUntouched, strings.Join(append([]string{strings.Join(names, " or ")}, rest.Remarks...), "\n"))
	}
	untouched := func(scenario *gherkin.Scenario) bool { return reasons[scenario].Text == "" }
	rest.Scenarios = slices.DeleteFunc(slices.Clone(s.Scenarios), untouched)
	rest.otherShards = slices.DeleteFunc(slices.Clone(s.otherShards), untouched)
	rest.Elsewhere = len(rest.otherShards)
	rest.Remarks = append(rest.Remarks, s.tally(rest.Scenarios, reasons))
	return &rest, reasons, nil
}

func (s *Selection) tally(chosen []*gherkin.Scenario, reasons map[*gherkin.Scenario]touch.Reason) string {
	doubtful := 0
	for _, scenario := range chosen {
		if !reasons[scenario].Known {
			doubtful++
		}
	}
	text := fmt.Sprintf("Touching %s: %d of %d", strings.Join(s.Filter.Touching, " or "), len(chosen), len(s.Scenarios))
	if s.Filter.Shard != "" {
		text += " in this shard"
	}
	if doubtful > 0 {
		text += fmt.Sprintf(", with %d that no trace rules out", doubtful)
	}
	return text + "."
}
