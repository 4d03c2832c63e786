package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/composites"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// These bound what is told of a line in an outline with many rows.
const (
	maxLineFindings = 5
	maxLineCells    = 1000
)

// Lines says what each line of a selection's first file means. The other files give it their composite steps.
// It leaves out overlaps, which are slow to find, and what is wrong with the teams' patterns.
func Lines(c *catalog.Catalog, chosen *selection.Selection, data dataset.Source) []*catalogv1.Line {
	r := &review{file: chosen.Files[0].URI, lines: map[uint32]*catalogv1.Line{}, marks: map[*catalogv1.Finding][]uint32{}}
	k := newChecker(c.WithProject(chosen.Composites)).with(data)
	k.part = Part{Selection: chosen}
	k.review = r
	k.files()
	for _, f := range k.found {
		if f.GetFile() == r.file {
			r.mark(f, f.GetLine())
		}
	}
	k.keys()
	own := slices.DeleteFunc(slices.Clone(k.scope.Entries), func(e *catalog.Entry) bool { return !r.defines(e) })
	if slices.ContainsFunc(k.catalog.Entries(), r.defines) {
		k.patterns()
	}
	k.composites(own)
	for _, e := range own {
		for _, step := range k.scope.Try(e).Own {
			k.describeStep(r.at(step.GetInner().GetLocation().GetLine()), step)
		}
	}
	for _, scenario := range chosen.Scenarios {
		k.describeScenario(k.scenario(scenario))
	}
	for _, f := range k.result().GetFindings() {
		r.show(f)
	}
	return slices.SortedFunc(maps.Values(r.lines), func(a, b *catalogv1.Line) int { return cmp.Compare(a.GetNumber(), b.GetNumber()) })
}

// review gathers the lines of one file. One that is nil marks nothing.
type review struct {
	file  string
	lines map[uint32]*catalogv1.Line
	// marks holds the lines that each finding affects, wherever it stands itself.
	marks map[*catalogv1.Finding][]uint32
}

func (r *review) defines(e *catalog.Entry) bool { return !published(e) && e.Composite.URI == r.file }

func (r *review) at(number uint32) *catalogv1.Line {
	if r.lines[number] == nil {
		r.lines[number] = &catalogv1.Line{Number: number}
	}
	return r.lines[number]
}

func (r *review) mark(f *catalogv1.Finding, line uint32) {
	if r != nil && !slices.Contains(r.marks[f], line) {
		r.marks[f] = append(r.marks[f], line)
	}
}

func (r *review) markHeading(f *catalogv1.Finding, e *catalog.Entry) {
	if r != nil && r.defines(e) {
		r.mark(f, e.Composite.Line)
	}
}

// markStep marks the line of the scenario, or of the composite step that is tried, which leads to a step.
func (r *review) markStep(f *catalogv1.Finding, step *recordv1.Step, tried bool) {
	if !tried {
		r.mark(f, step.GetLine())
		return
	}
	if parents := step.GetParents(); len(parents) > 1 {
		step = parents[1].GetStep()
	}
	r.mark(f, cmp.Or(step.GetInner().GetLocation().GetLine(), step.GetLine()))
}

func (r *review) show(f *catalogv1.Finding) {
	f.Scenarios = nil
	for _, number := range r.marks[f] {
		line := r.at(number)
		if len(line.GetFindings()) >= maxLineFindings || f.GetKind() == "offline" {
			continue
		}
		shown := proto.CloneOf(f)
		if f.GetFile() != r.file || f.GetLine() != number {
			shown.Message = fmt.Sprintf("at %s:%d: %s", f.GetFile(), f.GetLine(), f.GetMessage())
		}
		line.Findings = append(line.Findings, shown)
	}
}

func (k *checker) describeScenario(p *recordv1.Plan) {
	for _, step := range composites.Steps(p) {
		line := k.review.at(step.GetLine())
		if step.GetInner() == nil {
			k.describeStep(line, step)
		}
		for _, path := range k.cellsOf(step) {
			if len(line.GetLent()) < maxLineCells && !slices.Contains(line.GetLent(), path) {
				line.Lent = append(line.Lent, path)
			}
		}
	}
	k.describeEnds(p)
}

func (k *checker) describeStep(line *catalogv1.Line, step *recordv1.Step) {
	line.Element = step.GetElement()
	line.Timers = step.GetTimers()
	line.Wait = strings.TrimSpace(step.GetWait().GetText())
	e := k.catalog.Entry(plan.Owner(step))
	if step.GetBindings() == nil {
		e = k.scope.Refused(step)
		line.OwedBy = k.part.Debtor(k.scope, step)
	}
	if e == nil {
		return
	}
	same := func(o *catalogv1.Step) bool { return o.GetTeam() == e.Team() && o.GetPattern() == e.GetSource() }
	if !slices.ContainsFunc(line.GetOwners(), same) {
		line.Owners = append(line.Owners, k.scope.Describe(e))
		line.Offline = line.GetOffline() || k.offline(e)
	}
}

// offline says whether a team is offline that a pattern needs.
func (k *checker) offline(e *catalog.Entry) bool {
	teams := []string{e.Team()}
	if e.Composite != nil {
		teams = plan.Teams(k.scope.Try(e).Plan.GetSteps())
	}
	return slices.ContainsFunc(teams, func(team string) bool { return team != catalog.Project && !k.catalog.Online(team) })
}
