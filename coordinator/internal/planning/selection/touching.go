package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/touch"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var (
	// ErrUntouched refuses a selection in which no scenario of any shard touches the filter's names.
	ErrUntouched = errors.New("no scenario of the selection touches")
	// ErrUnknownName refuses to leave scenarios out by a name that may be mistyped.
	ErrUnknownName = errors.New("--touching cannot go by this name")
)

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

// Touching returns the selection with only the scenarios that touch the filter's names, if it has any. Their plans say why.
func (s *Selection) Touching(c *catalog.Catalog) (*Selection, error) {
	if len(s.Filter.Touching) == 0 {
		return s, nil
	}
	picked, err := s.pickedAgain(c)
	if err != nil {
		return nil, err
	}
	picked, reasons, err := picked.touched(c)
	if err != nil {
		return nil, err
	}
	for scenario, reason := range reasons {
		scenario.Plan.Chosen = reason.Text
	}
	if filtered := s.Filtered(c); filtered != nil {
		picked.NotChecked = []*recordv1.NotChecked{filtered}
	}
	return picked, nil
}

// touched comes after the shards are dealt. Their jobs see different traces, as each adds its own, and
// each scenario must still be the concern of exactly one.
func (s *Selection) touched(c *catalog.Catalog) (*Selection, map[*gherkin.Scenario]touch.Reason, error) {
	names := s.Filter.Touching
	if len(names) == 0 {
		return s, nil, nil
	}
	judge := s.judge(c)
	all := slices.Concat(s.Scenarios, s.otherShards)
	reasons := s.reasons(judge, all)
	rest := *s
	rest.Remarks = nil
	for _, name := range names {
		silence := judge.Silence(name)
		// While nothing is left out, a mistyped name does no harm, and a component may send its first span.
		if judge.Unknown(name) && len(reasons) < len(all) {
			return nil, nil, fmt.Errorf("%w: %s", ErrUnknownName, silence)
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

// CountTouching counts the scenarios that touch the filter's names, and refuses no name.
func (s *Selection) CountTouching(c *catalog.Catalog) int {
	picked, err := s.pickedAgain(c)
	if err != nil {
		// With the tags of the teams' composite steps, the filter picks nothing.
		return 0
	}
	return len(picked.reasons(picked.judge(c), picked.Scenarios))
}

func (s *Selection) judge(c *catalog.Catalog) *touch.Judge {
	return touch.NewJudge(c.WithProject(s.Composites), s.Sightings)
}

func (s *Selection) reasons(judge *touch.Judge, scenarios []*gherkin.Scenario) map[*gherkin.Scenario]touch.Reason {
	reasons := map[*gherkin.Scenario]touch.Reason{}
	for _, scenario := range scenarios {
		if reason := judge.Why(scenario.Plan, s.Filter.Touching...); reason.Text != "" {
			reasons[scenario] = reason
		}
	}
	return reasons
}

// Touched says what [Selection.Touching] has chosen. It is nil if the filter does not go by that.
func (s *Selection) Touched() *apiv1.Touched {
	if len(s.Filter.Touching) == 0 {
		return nil
	}
	touched := &apiv1.Touched{Remarks: s.Remarks}
	for _, p := range s.Plans() {
		touched.Scenarios = append(touched.Scenarios, &apiv1.TouchedScenario{Key: p.GetKey(), Place: plan.Place(p), Name: p.GetName(), Reason: p.GetChosen()})
	}
	return touched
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
