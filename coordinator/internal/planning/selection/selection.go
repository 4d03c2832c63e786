// Package selection finds the files that a command names, reads them, and picks
// their scenarios by line, tag and name.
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

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/tags"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// MaxScenarios is the most scenarios that one run may have.
const MaxScenarios = 500_000

const maxExpandedBytes = 1 << 30

var errTooLarge = fmt.Errorf("the selection has more than %d scenarios, or %d MiB with its examples filled in; split it into several runs",
	MaxScenarios, maxExpandedBytes>>20)

// Filter picks and orders scenarios.
type Filter struct {
	// Tags holds tag expressions, which must all hold.
	Tags []string
	// Names holds regular expressions, of which one must be found in the name.
	Names []string
	// Order is defined, reverse, or random:SEED.
	Order string
	// Shard is empty, or K/N.
	Shard string
	// Mappings holds those that each diagram runs under.
	Mappings []string
}

// Selection is the files that were read and the scenarios picked from them.
type Selection struct {
	Files     []File
	Filter    Filter
	Documents []*gherkin.Document
	// Sources holds the text of each document.
	Sources   []*recordv1.Source
	Notes     []Note
	Scenarios []*gherkin.Scenario
	// Faults holds the errors of the files that could not be read as Gherkin.
	Faults []*gherkin.Error

	// Rerun says that the scenarios did not pass before. LeftOut holds what it does not repeat, though it did not pass.
	Rerun   bool
	LeftOut []string

	// Elsewhere counts the scenarios that belong to other shards.
	Elsewhere int
	// owed holds the team that each step's text is assigned to.
	owed map[string]string
}

// Plans returns the picked scenarios in their order.
func (s *Selection) Plans() []*recordv1.Plan {
	var plans []*recordv1.Plan
	for _, scenario := range s.Scenarios {
		plans = append(plans, scenario.Plan)
	}
	return plans
}

// Select reads the files and picks their scenarios. The faults of files are in the selection.
func Select(files []File, filter Filter) (*Selection, error) {
	keep, err := filter.compile()
	if err != nil {
		return nil, err
	}
	all, err := parseAll(files, filter)
	if err != nil {
		return nil, err
	}
	s := &Selection{Files: files, Filter: filter}
	var errs []error
	for i, file := range all {
		d := file.document
		s.Faults = append(s.Faults, file.faults...)
		if d == nil {
			continue
		}
		s.Documents = append(s.Documents, d)
		s.Sources = append(s.Sources, file.source)
		s.Notes = append(s.Notes, file.Notes...)
		named, err := atLines(d, files[i].Lines)
		errs = append(errs, err)
		for _, scenario := range named {
			if keep(scenario.Plan) {
				s.Scenarios = append(s.Scenarios, scenario)
			}
		}
		if len(s.Scenarios) > MaxScenarios {
			return nil, errTooLarge
		}
	}
	errs = append(errs, s.takeShard())
	return s, errors.Join(errors.Join(errs...), arrange(s.Scenarios, filter.Order))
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
	for i, scenario := range slices.SortedStableFunc(slices.Values(s.Scenarios), func(a, b *gherkin.Scenario) int { return cmp.Compare(a.Plan.GetUri(), b.Plan.GetUri()) }) {
		own[scenario] = i%n == k-1
		if !own[scenario] {
			s.Elsewhere++
		}
	}
	s.Scenarios = slices.DeleteFunc(s.Scenarios, func(scenario *gherkin.Scenario) bool { return !own[scenario] })
	if len(s.Scenarios) == 0 {
		s.Scenarios = nil
	}
	return nil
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

// MistypedSteps returns the description lines that start almost like a step, and go on exactly like one.
func (s *Selection) MistypedSteps(c *catalog.Catalog) []*gherkin.Error {
	planner := plan.New(c)
	var errs []*gherkin.Error
	for _, d := range s.Documents {
		for _, suspect := range d.Suspects {
			if step := (&recordv1.Step{Text: suspect.Text}); planner.Bind(step) == nil && step.GetBindings() != nil {
				errs = append(errs, suspect.Error)
			}
		}
	}
	return errs
}

// OwedBy returns the team that a comment assigns a step to, there or wherever else its text stands.
func (s *Selection) OwedBy(step *recordv1.Step) string {
	return s.assignments()[step.GetText()]
}

func (s *Selection) assignments() map[string]string {
	if s.owed == nil {
		s.owed = map[string]string{}
		for _, d := range s.Documents {
			s.readAssignments(d)
		}
	}
	return s.owed
}

// Borrow adds a scenario of another selection, without the rest of its file.
func (s *Selection) Borrow(from *Selection, scenario *gherkin.Scenario) {
	s.Scenarios = append(s.Scenarios, scenario)
	for _, step := range scenario.Plan.GetSteps() {
		if team := from.OwedBy(step); team != "" {
			s.assignments()[step.GetText()] = team
		}
	}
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

func (s *Selection) readAssignments(d *gherkin.Document) {
	teams := d.Assignments()
	for _, scenario := range d.Scenarios {
		for _, step := range scenario.Plan.GetSteps() {
			if team := teams[step.GetLine()]; team != "" {
				s.owed[step.GetText()] = team
			}
		}
	}
}
