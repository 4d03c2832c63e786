package plan

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// written is a step as a scenario or a composite step has it.
type written struct {
	step *recordv1.Step
	// leaves holds the steps that teams run for it. An ordinary step is its own.
	leaves []*recordv1.Step
	// number and inner are for a use of a composite step.
	number uint32
	inner  []written
}

// fold groups some steps, which are no hooks, by their parents at a depth.
func fold(steps []*recordv1.Step, depth int) []written {
	var all []written
	for len(steps) > 0 {
		w := written{step: steps[0], leaves: steps[:1]}
		if parents := steps[0].GetParents(); depth < len(parents) {
			w = foldUse(steps, depth, parents[depth])
		}
		all = append(all, w)
		steps = steps[len(w.leaves):]
	}
	return all
}

// foldUse returns the use of a composite step that some steps begin with.
func foldUse(steps []*recordv1.Step, depth int, parent *recordv1.Parent) written {
	end := slices.IndexFunc(steps, func(step *recordv1.Step) bool {
		return len(step.GetParents()) <= depth || step.GetParents()[depth].GetNumber() != parent.GetNumber()
	})
	if end >= 0 {
		steps = steps[:end]
	}
	return written{step: parent.GetStep(), leaves: steps, number: parent.GetNumber(), inner: fold(steps, depth+1)}
}

// SameText says whether two steps say the same, whatever their keywords and owners.
func SameText(a, b *recordv1.Step) bool {
	return a.GetText() == b.GetText() && a.GetLanguage() == b.GetLanguage() && proto.Equal(a.GetTable(), b.GetTable()) && proto.Equal(a.GetDocString(), b.GetDocString())
}

func (w written) sameText(other written) bool { return SameText(w.step, other.step) }

// alike says that no author has changed a step. What a team makes of it is that team's affair, as its code is.
func (w written) alike(today written) bool {
	if !w.sameText(today) {
		return false
	}
	return Owner(w.step).GetTeam() != catalog.Project || slices.EqualFunc(w.inner, today.inner, written.alike)
}

func leavesOf(all []written) []*recordv1.Step {
	var leaves []*recordv1.Step
	for _, w := range all {
		leaves = append(leaves, w.leaves...)
	}
	return leaves
}

// edit compares the steps that a held scenario has with those that it would have today.
type edit struct {
	planner *Planner
	at      Failure
	// now has today's tags, and ahead all steps that today's text has become.
	now        Position
	old, today []written
	passed     map[*recordv1.Step]bool
	// open holds the old number of each use of a composite step that has begun, by its number today.
	open map[uint32]uint32
}

func newEdit(p *Planner, at Failure, today *recordv1.Plan) *edit {
	e := &edit{
		planner: p, at: at, now: Position{Tags: today.GetTags(), Ahead: today.GetSteps()},
		old: fold(slices.DeleteFunc(slices.Concat(at.Past, at.Ahead), IsHook), 0), today: fold(today.GetSteps(), 0),
		passed: map[*recordv1.Step]bool{}, open: map[uint32]uint32{},
	}
	for _, step := range at.Past {
		e.passed[step] = true
	}
	return e
}

func (e *edit) edited() bool {
	return !slices.EqualFunc(e.old, e.today, written.alike) || !slices.Equal(e.at.Tags, e.now.Tags)
}

// stepsAhead returns today's steps after those that have passed. Only a composite step that has begun keeps its number, and so its session.
func (e *edit) stepsAhead() ([]*recordv1.Step, error) {
	steps, err := e.rest(e.old, e.today, 0)
	if err != nil {
		return nil, err
	}
	taken := lastUse(e.at.Position)
	for _, step := range steps {
		parents := make([]*recordv1.Parent, len(step.GetParents()))
		for i, parent := range step.GetParents() {
			number, begun := e.open[parent.GetNumber()]
			if !begun {
				number = taken + parent.GetNumber()
			}
			parents[i] = &recordv1.Parent{Number: number, Step: parent.GetStep(), First: parent.GetFirst()}
		}
		if len(parents) > 0 {
			step.Parents = parents
		}
	}
	return steps, nil
}

// rest compares the steps of the scenario, or of a composite step in which it has failed.
func (e *edit) rest(old, today []written, depth int) ([]*recordv1.Step, error) {
	for len(old) > 0 && e.passed[old[0].leaves[len(old[0].leaves)-1]] {
		if len(today) == 0 || !old[0].alike(today[0]) {
			return nil, fmt.Errorf("%q has passed, and the edit changes it or what comes before it. Change only the failed step and those after it", old[0].step.GetText())
		}
		old = old[1:]
		today = today[1:]
	}
	if len(old) == 0 || !e.passed[old[0].leaves[0]] {
		return leavesOf(today), e.checkKept(old, today)
	}
	begun, err := e.expandAsBefore(old[0], today, depth)
	if err != nil {
		return nil, err
	}
	e.open[begun.number] = old[0].number
	inner, err := e.rest(old[0].inner, begun.inner, depth+1)
	if err != nil {
		return nil, err
	}
	return slices.Concat(inner, leavesOf(today[1:])), nil
}

// expandAsBefore returns today's form of a composite step that has passed in part. If the step was handed on to it, its first owner is not asked again.
func (e *edit) expandAsBefore(old written, today []written, depth int) (written, error) {
	if len(today) == 0 || !old.sameText(today[0]) {
		return written{}, fmt.Errorf("some steps of %q have passed, and the edit changes it or what comes before it", old.step.GetText())
	}
	begun := today[0]
	if sentence := old.step.GetDelegate(); sentence != "" && begun.inner == nil {
		step := proto.CloneOf(begun.step)
		step.Delegate = sentence
		step.ChosenTeam = ""
		steps, err := e.planner.bindLate(e.now, step)
		if err != nil {
			return written{}, err
		}
		e.now.Ahead = slices.Concat(e.now.Ahead, steps)
		begun = fold(steps, depth)[0]
	}
	if begun.inner == nil {
		return written{}, fmt.Errorf("some steps of %q have passed, and it is no longer one composite step", old.step.GetText())
	}
	return begun, nil
}

// checkKept refuses steps that lack the one that has failed. Where its text is gone, a new step must stand in its place, and no other be gone for good.
func (e *edit) checkKept(old, today []written) error {
	i := slices.IndexFunc(old, func(w written) bool { return slices.Contains(w.leaves, e.at.Step) })
	if i < 0 {
		// A hook has failed.
		return nil
	}
	failed := old[i]
	if count(today, failed) >= count(old, failed) {
		kept := today[slices.IndexFunc(today, failed.sameText)]
		if kept.inner == nil {
			return nil
		}
		return e.checkKept(failed.inner, kept.inner)
	}
	if len(today) >= len(old) && !slices.ContainsFunc(old, today[i].sameText) {
		return nil
	}
	return fmt.Errorf("%q has failed, and the edit seems to remove it. Keep it or change it where it stands; to change it, remove no other step", failed.step.GetText())
}

func count(all []written, one written) int {
	n := 0
	for _, w := range all {
		if w.sameText(one) {
			n++
		}
	}
	return n
}
