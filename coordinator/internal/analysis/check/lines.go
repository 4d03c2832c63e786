package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Lines says what each line of one file means. It leaves out what is wrong with the catalog itself, which is slow to find.
func Lines(c *catalog.Catalog, chosen *selection.Selection) []*catalogv1.Line {
	k := newChecker(c, chosen)
	lines := map[uint32]*catalogv1.Line{}
	at := func(number uint32) *catalogv1.Line {
		if lines[number] == nil {
			lines[number] = &catalogv1.Line{Number: number}
		}
		return lines[number]
	}
	// The index of keys is needed, but its findings are about the catalog.
	k.keys()
	clear(k.found)
	k.order = nil
	k.files()
	for _, scenario := range chosen.Scenarios {
		k.scenario(scenario)
		for _, step := range scenario.Plan.GetSteps() {
			k.describeStep(at(step.GetLine()), proto.CloneOf(step))
		}
	}
	for _, f := range k.result().GetFindings() {
		if line := at(f.GetLine()); len(line.GetFindings()) < maxLineFindings && f.GetKind() != "offline" {
			f.Scenarios = nil
			line.Findings = append(line.Findings, f)
		}
	}
	return slices.SortedFunc(maps.Values(lines), func(a, b *catalogv1.Line) int { return cmp.Compare(a.GetNumber(), b.GetNumber()) })
}

// maxLineFindings bounds those of an outline with many rows.
const maxLineFindings = 5

func (k *checker) describeStep(line *catalogv1.Line, step *recordv1.Step) {
	line.Element = step.GetElement()
	line.Timers = step.GetTimers()
	if k.planner.Bind(step) != nil {
		return
	}
	line.Wait = strings.TrimSpace(step.GetWait().GetText())
	if step.GetBindings() == nil {
		line.OwedBy = k.chosen.OwedBy(step)
		return
	}
	e := k.catalog.Entry(plan.Owner(step))
	if e == nil {
		return
	}
	same := func(o *catalogv1.Step) bool { return o.GetTeam() == e.Team() && o.GetPattern() == e.GetSource() }
	if !slices.ContainsFunc(line.GetOwners(), same) {
		line.Owners = append(line.Owners, e.Describe())
		line.Offline = line.GetOffline() || !k.catalog.Team(e.Team()).Online()
	}
}
