package selection

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/touch"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/tags"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Filter picks and orders scenarios.
type Filter struct {
	// Tags holds tag expressions, which must all hold.
	Tags []string
	// Names holds regular expressions, of which one must be found in the name.
	Names []string
	// Touching holds teams and components, of which a scenario must touch one. It counts once the teams are known.
	Touching []string
	// Order is defined, reverse, or random:SEED.
	Order string
	// Shard is empty, or K/N.
	Shard string
	// Mappings holds those that each diagram runs under.
	Mappings []string
}

func (f Filter) compile() (func(*recordv1.Plan) bool, error) {
	var expressions []*tags.Expression
	for _, source := range f.Tags {
		e, err := parseTags(source)
		if err != nil {
			return nil, err
		}
		expressions = append(expressions, e)
	}
	for _, mapping := range f.Mappings {
		if err := registry.CheckName("a mapping", mapping); err != nil {
			return nil, err
		}
	}
	if err := touch.CheckNames(f.Touching); err != nil {
		return nil, err
	}
	var names []*regexp.Regexp
	for _, source := range f.Names {
		name, err := regexp.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("--name takes a regular expression: %w", err)
		}
		names = append(names, name)
	}
	return func(p *recordv1.Plan) bool {
		return !slices.ContainsFunc(expressions, func(e *tags.Expression) bool { return !e.Matches(p.GetTags()) }) &&
			(names == nil || slices.ContainsFunc(names, func(name *regexp.Regexp) bool { return name.MatchString(p.GetName()) }))
	}, nil
}

// askedTags returns those that the filter's expressions name.
func (f Filter) askedTags() []string {
	var asked []string
	for _, source := range f.Tags {
		// A filter has been compiled before it is used.
		e, _ := tags.Parse(source)
		asked = append(asked, e.Tags()...)
	}
	return asked
}

// parseTags refuses a tag that no scenario can have, since "not manual" would then leave nothing out.
func parseTags(source string) (*tags.Expression, error) {
	e, err := tags.Parse(source)
	for _, tag := range e.Tags() {
		if !strings.HasPrefix(tag, "@") || strings.Contains(tag[1:], "@") {
			return nil, fmt.Errorf(`%q in the tag expression is not a tag; write it as in "@smoke and not (@slow or @manual)"`, tag)
		}
	}
	return e, err
}

// Nothing says that no scenario in some places is picked.
func (f Filter) Nothing(places []string) error {
	var conditions []string
	if f.Tags != nil {
		conditions = append(conditions, fmt.Sprintf(" has tags that match %q", strings.Join(f.Tags, " and ")))
	}
	if f.Names != nil {
		conditions = append(conditions, fmt.Sprintf(" has a name that matches %q", strings.Join(f.Names, "|")))
	}
	return errors.New("no scenario in " + strings.Join(places, ", ") + strings.Join(conditions, " and"))
}

func atLines(d *gherkin.Document, lines []int) ([]*gherkin.Scenario, error) {
	if lines == nil {
		return d.Scenarios, nil
	}
	var named []*gherkin.Scenario
	used := map[int]bool{}
	for _, scenario := range d.Scenarios {
		hit := false
		for _, line := range lines {
			if scenario.At(line) {
				hit = true
				used[line] = true
			}
		}
		if hit {
			named = append(named, scenario)
		}
	}
	if i := slices.IndexFunc(lines, func(line int) bool { return !used[line] }); i >= 0 {
		return nil, fmt.Errorf("%s:%d: no scenario is at this line", d.URI, lines[i])
	}
	return named, nil
}

// takeShard deals the scenarios out by their files and lines, so every job deals alike, whatever the order of its arguments.
func (s *Selection) takeShard() error {
	if s.Filter.Shard == "" {
		return nil
	}
	first, second, _ := strings.Cut(s.Filter.Shard, "/")
	k, _ := strconv.Atoi(first)
	n, _ := strconv.Atoi(second)
	if k < 1 || k > n {
		return fmt.Errorf("a shard is written as K/N, with K from 1 to N, and not as %.40q", s.Filter.Shard)
	}
	own := map[*gherkin.Scenario]bool{}
	byFile := func(a, b *gherkin.Scenario) int { return cmp.Compare(a.Plan.GetUri(), b.Plan.GetUri()) }
	for i, scenario := range slices.SortedStableFunc(slices.Values(s.Scenarios), byFile) {
		own[scenario] = i%n == k-1
		if !own[scenario] {
			s.Elsewhere++
			s.otherShards = append(s.otherShards, scenario)
		}
	}
	s.Scenarios = slices.DeleteFunc(s.Scenarios, func(scenario *gherkin.Scenario) bool { return !own[scenario] })
	if len(s.Scenarios) == 0 {
		s.Scenarios = nil
	}
	return nil
}

func arrange(scenarios []*gherkin.Scenario, order string) error {
	kind, seedText, _ := strings.Cut(order, ":")
	seed, seedErr := strconv.ParseUint(seedText, 10, 64)
	switch {
	case order == "" || order == "defined":
	case order == "reverse":
		slices.Reverse(scenarios)
	case kind == "random" && seedErr == nil:
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(scenarios), func(i, j int) { scenarios[i], scenarios[j] = scenarios[j], scenarios[i] })
	default:
		return fmt.Errorf("the order %q is unknown; use defined, reverse, random or random:SEED", order)
	}
	return nil
}
