package view

import (
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff/lcs"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Edits compares the steps of an attempt before and after an edit. It looks into the project's composite steps.
// What a team makes of its own is no edit.
func Edits(before, after []*recordv1.StepRecord) []*recordv1.StepEdit {
	return editsAt(0, Written(before), Written(after))
}

// editsAt takes a step that stands in the place of another for a change of that one.
func editsAt(depth int, before, after []*Node) []*recordv1.StepEdit {
	var edits []*recordv1.StepEdit
	names := textNames(slices.Concat(before, after))
	end := lcs.Diff{Start: len(before), End: len(before), ReplStart: len(after), ReplEnd: len(after)}
	kept := 0
	for _, d := range append(lcs.DiffLines(names[:len(before)], names[len(before):]), end) {
		for i := kept; i < d.Start; i++ {
			if plan.Owner(before[i].GetStep()).GetTeam() == catalog.Project {
				edits = append(edits, editsAt(depth+1, before[i].Inner, after[i+d.ReplStart-d.Start].Inner)...)
			}
		}
		gone := before[d.Start:d.End]
		come := after[d.ReplStart:d.ReplEnd]
		for i := range max(len(gone), len(come)) {
			edits = append(edits, &recordv1.StepEdit{Before: stepAt(depth, gone, i), After: stepAt(depth, come, i)})
		}
		kept = d.End
	}
	return edits
}

// textNames gives the steps that say the same one name.
func textNames(steps []*Node) []string {
	names := make([]string, len(steps))
	for i, n := range steps {
		names[i] = strconv.Itoa(slices.IndexFunc(steps, func(other *Node) bool { return plan.SameText(n.GetStep(), other.GetStep()) }))
	}
	return names
}

// stepAt returns one of some steps with the composite steps around it, or nil past their end.
func stepAt(depth int, steps []*Node, i int) *recordv1.Step {
	if i >= len(steps) {
		return nil
	}
	step := proto.CloneOf(steps[i].GetStep())
	if depth > 0 {
		step.Parents = steps[i].Leaves()[0].GetStep().GetParents()[:depth]
	}
	return step
}
