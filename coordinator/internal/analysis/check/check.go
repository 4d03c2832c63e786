// Package check finds what is wrong with scenarios and the catalog. It runs nothing and does no I/O.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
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

// Check returns all that is wrong. If data is nil, it does not ask whether there are rows for the scenarios.
func Check(c *catalog.Catalog, chosen *selection.Selection, data dataset.Source) *catalogv1.Findings {
	return newChecker(c).with(data).run([]Part{{Selection: chosen}}, "").result()
}

// Catalog returns the faults that patterns have by themselves, which are quick to find.
func Catalog(c *catalog.Catalog) []*catalogv1.Finding {
	k := newChecker(c)
	k.patterns()
	return k.result().GetFindings()
}

type checker struct {
	// part is the one that is being checked, and scope and catalog have its composite steps.
	part    Part
	scope   *composites.Scope
	catalog *catalog.Catalog
	planner *plan.Planner
	// trying is the composite step that is being checked by itself, or nil.
	trying *catalog.Entry
	// data is nil unless requests for rows are judged.
	data *dataset.Judge

	// found holds each finding by its kind and subject, which identify it across checks. order holds those keys as they were added.
	found map[string]*catalogv1.Finding
	order []string
	// affected holds the composite steps of projects that each finding is about.
	affected map[*catalogv1.Finding]map[*composite.Definition]bool
	// reported holds the pairs of patterns that some finding already has as rivals.
	reported map[[2]*catalog.Entry]bool
	// owners holds the pattern of each step that has one, by the step's subject.
	owners    map[string]*catalog.Entry
	providers map[string][]*catalog.Entry
	namedKeys registry.NamedKeys
	// preferred holds the pattern of each step that a team was chosen for. preferredBefore is that of an earlier check, if any.
	preferred, preferredBefore map[string]*catalog.Entry
	// review is nil unless the lines of one file are asked for.
	review *review
	totals *catalogv1.Findings
}

func newChecker(c *catalog.Catalog) *checker {
	k := &checker{
		found: map[string]*catalogv1.Finding{}, affected: map[*catalogv1.Finding]map[*composite.Definition]bool{},
		reported: map[[2]*catalog.Entry]bool{}, owners: map[string]*catalog.Entry{}, providers: map[string][]*catalog.Entry{},
		preferred: map[string]*catalog.Entry{},
		totals:    &catalogv1.Findings{Patterns: uint32(len(c.Entries())), Teams: uint32(len(c.Teams()))},
	}
	k.enter(c, Part{Selection: &selection.Selection{}})
	return k
}

func (k *checker) enter(c *catalog.Catalog, part Part) {
	k.part = part
	if c != k.catalog {
		k.catalog = c
		k.scope = composites.New(c)
		k.planner = k.scope.Planner
	}
}

// run checks everything, and each part with its own composite steps. Unless team is empty, it proves overlaps only for that team's patterns.
func (k *checker) run(parts []Part, team string) *checker {
	c := k.catalog
	k.patterns()
	k.keys()
	k.composites(k.scope.Entries)
	for _, part := range parts {
		k.enter(c.WithProject(part.Composites), part)
		k.checkPart(team)
	}
	k.enter(c, Part{})
	k.overlaps(team)
	k.nearDuplicates()
	return k
}

func (k *checker) checkPart(team string) {
	own := k.part.Composites != nil && !k.part.OnlyScenarios
	if own {
		k.totals.Patterns += uint32(len(k.part.Composites))
		k.patterns()
		k.composites(slices.DeleteFunc(slices.Clone(k.scope.Entries), published))
	}
	k.files()
	scenarios := k.withinOwnSuites()
	for _, scenario := range scenarios {
		k.scenario(scenario)
	}
	k.totals.Scenarios += uint32(len(scenarios))
	k.dropSettled()
	if own {
		k.overlaps(team, catalog.Project)
		k.nearDuplicates()
	}
}

func findingKey(kind, subject string) string { return kind + "\x00" + subject }

// add notes a finding, once for each subject and at its gravest. A subject has no line of a team's code in it, so that it survives an edit.
func (k *checker) add(subject string, f *catalogv1.Finding) *catalogv1.Finding {
	for _, p := range f.GetPatterns() {
		p.Team = k.part.TeamName(p.GetTeam())
	}
	key := findingKey(f.GetKind(), subject)
	known := k.found[key]
	if known == nil {
		k.found[key] = f
		k.order = append(k.order, key)
		return f
	}
	if bySeverity(f, known) < 0 {
		known.Severity = f.GetSeverity()
		known.Message = f.GetMessage()
		known.Advice = f.GetAdvice()
		known.Patterns = f.GetPatterns()
	}
	return known
}

// aboutPatterns notes a finding at the first of some patterns, or at a project's own, which its reader can change.
func (k *checker) aboutPatterns(f *catalogv1.Finding, entries ...*catalog.Entry) {
	var names []string
	at := entries[0]
	for _, e := range entries {
		f.Patterns = append(f.Patterns, e.Describe())
		names = append(names, patternSubject(e))
		if !published(e) {
			at = e
		}
	}
	slices.Sort(names)
	f.File = at.GetLocation().GetFile()
	f.Line = at.GetLocation().GetLine()
	f = k.add(strings.Join(names, "\x00"), f)
	for _, e := range entries {
		k.affect(f, e)
		k.review.markHeading(f, e)
	}
}

// patternSubject is the same for the teams that have a pattern from one library, whose flaws then count once.
func patternSubject(e *catalog.Entry) string {
	if !published(e) {
		return registry.Place(e.GetLocation())
	}
	if e.GetShared() {
		return "a library " + e.GetSource()
	}
	return e.Team() + " " + e.GetSource()
}

// lineSubject is the same for the rows of an outline, and for all uses of a composite step.
func (k *checker) lineSubject(p *recordv1.Plan, step *recordv1.Step) string {
	source, inner := k.scope.Source(step)
	if !inner {
		return fmt.Sprintf("%s:%d", p.GetUri(), step.GetLine())
	}
	if published(source.Entry) {
		return patternSubject(source.Entry) + "\n" + source.Step.GetText()
	}
	return registry.Place(step.GetInner().GetLocation())
}

func (k *checker) stepSubject(p *recordv1.Plan, step *recordv1.Step) string {
	return k.lineSubject(p, step) + "\x00" + k.scope.Text(step)
}

// aboutStep notes a finding where a step is written. The step may stand in many scenarios.
func (k *checker) aboutStep(subject string, p *recordv1.Plan, step *recordv1.Step, f *catalogv1.Finding) {
	if inner := step.GetInner(); inner != nil {
		f.File = inner.GetLocation().GetFile()
		f.Line = inner.GetLocation().GetLine()
	} else {
		f.File = p.GetUri()
		f.Line = step.GetLine()
		f.Element = step.GetElement()
	}
	k.reach(k.add(subject, f), p, step)
}

// reach notes that a finding affects a step of a scenario, or of the composite step that is being tried.
func (k *checker) reach(f *catalogv1.Finding, p *recordv1.Plan, step *recordv1.Step) {
	k.review.markStep(f, step, k.trying != nil)
	if k.trying != nil {
		k.affect(f, k.trying)
		return
	}
	name := strings.TrimSpace(fmt.Sprintf("%s:%d %s", p.GetUri(), p.GetLine(), p.GetName()))
	if f.Scenarios == nil || f.Scenarios[len(f.Scenarios)-1] != name {
		f.Scenarios = append(f.Scenarios, name)
	}
}

func (k *checker) affect(f *catalogv1.Finding, e *catalog.Entry) {
	if published(e) {
		return
	}
	if k.affected[f] == nil {
		k.affected[f] = map[*composite.Definition]bool{}
	}
	k.affected[f][e.Composite] = true
}

func (k *checker) result() *catalogv1.Findings {
	result := proto.CloneOf(k.totals)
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
