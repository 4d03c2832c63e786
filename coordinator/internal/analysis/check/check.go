// Package check finds what is wrong with scenarios and the catalog. It runs nothing and does no I/O.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// The severities of findings, gravest first.
const (
	Error      = "error"
	Warning    = "warning"
	Suggestion = "suggestion"
)

// Failed says whether findings fail a check. A suggestion never does.
func Failed(findings *catalogv1.Findings, strict bool) bool {
	return slices.ContainsFunc(findings.GetFindings(), func(f *catalogv1.Finding) bool {
		return f.GetSeverity() == Error || strict && f.GetSeverity() == Warning
	})
}

// Check returns all that is wrong.
func Check(c *catalog.Catalog, chosen *selection.Selection) *catalogv1.Findings {
	return run(c, chosen, "").result()
}

// Catalog returns the faults that patterns have by themselves, which are quick to find.
func Catalog(c *catalog.Catalog) []*catalogv1.Finding {
	k := newChecker(c, &selection.Selection{})
	k.patterns()
	return k.result().GetFindings()
}

type checker struct {
	catalog *catalog.Catalog
	chosen  *selection.Selection
	planner *plan.Planner
	// found holds each finding by its kind and subject, which identify it across checks. order holds those keys as they were added.
	found map[string]*catalogv1.Finding
	order []string
	// reported holds the pairs of patterns that some finding already has as rivals.
	reported map[[2]*catalog.Entry]bool
	// owners holds the pattern of each step that has one, by the step's subject.
	owners    map[string]*catalog.Entry
	providers map[string][]*catalog.Entry
	namedKeys registry.NamedKeys
}

func newChecker(c *catalog.Catalog, chosen *selection.Selection) *checker {
	return &checker{
		catalog: c, chosen: chosen, planner: plan.New(c), found: map[string]*catalogv1.Finding{},
		reported: map[[2]*catalog.Entry]bool{}, owners: map[string]*catalog.Entry{}, providers: map[string][]*catalog.Entry{},
	}
}

// run checks everything. Unless team is empty, it proves overlaps only for that team's patterns.
func run(c *catalog.Catalog, chosen *selection.Selection, team string) *checker {
	k := newChecker(c, chosen)
	k.patterns()
	k.keys()
	k.files()
	for _, scenario := range chosen.Scenarios {
		k.scenario(scenario)
	}
	k.overlaps(team)
	return k
}

// add notes a finding, once for each subject. A subject has no line of a team's code in it, so that it survives an edit.
func (k *checker) add(subject string, f *catalogv1.Finding) *catalogv1.Finding {
	key := f.GetKind() + "\x00" + subject
	if k.found[key] == nil {
		k.found[key] = f
		k.order = append(k.order, key)
	}
	return k.found[key]
}

// aboutPatterns notes a finding at the first of some patterns.
func (k *checker) aboutPatterns(f *catalogv1.Finding, entries ...*catalog.Entry) {
	var names []string
	for _, e := range entries {
		f.Patterns = append(f.Patterns, e.Describe())
		names = append(names, e.Team()+" "+e.GetSource())
	}
	slices.Sort(names)
	f.File = entries[0].GetLocation().GetFile()
	f.Line = entries[0].GetLocation().GetLine()
	k.add(strings.Join(names, "\x00"), f)
}

func stepSubject(p *recordv1.Plan, step *recordv1.Step) string {
	return fmt.Sprintf("%s:%d\x00%s", p.GetUri(), step.GetLine(), step.GetText())
}

// aboutStep notes a finding at a step, which may stand in many scenarios.
func (k *checker) aboutStep(subject string, p *recordv1.Plan, step *recordv1.Step, f *catalogv1.Finding) {
	f.File = p.GetUri()
	f.Line = step.GetLine()
	f.Element = step.GetElement()
	f = k.add(subject, f)
	name := strings.TrimSpace(fmt.Sprintf("%s:%d %s", p.GetUri(), p.GetLine(), p.GetName()))
	if f.Scenarios == nil || f.Scenarios[len(f.Scenarios)-1] != name {
		f.Scenarios = append(f.Scenarios, name)
	}
}

func (k *checker) result() *catalogv1.Findings {
	result := &catalogv1.Findings{
		Scenarios: uint32(len(k.chosen.Scenarios)), Patterns: uint32(len(k.catalog.Entries())), Teams: uint32(len(k.catalog.Teams())),
	}
	for _, key := range k.order {
		result.Findings = append(result.Findings, k.found[key])
	}
	slices.SortStableFunc(result.GetFindings(), func(a, b *catalogv1.Finding) int {
		return cmp.Or(bySeverity(a, b), cmp.Compare(a.GetFile(), b.GetFile()), cmp.Compare(a.GetLine(), b.GetLine()))
	})
	return result
}

func bySeverity(a, b *catalogv1.Finding) int {
	order := []string{Error, Warning, Suggestion}
	return slices.Index(order, a.GetSeverity()) - slices.Index(order, b.GetSeverity())
}

func describe(entries ...*catalog.Entry) []*catalogv1.Step {
	var steps []*catalogv1.Step
	for _, e := range entries {
		steps = append(steps, e.Describe())
	}
	return steps
}
