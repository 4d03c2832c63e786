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
	// corrected holds those of them that have other values today.
	corrected []*recordv1.Parent
}

func newEdit(p *Planner, at Failure, today *recordv1.Plan) *edit {
	return &edit{
		planner: p, at: at, now: Position{Tags: today.GetTags(), Ahead: today.GetSteps()},
		old: at.written(), today: fold(today.GetSteps(), 0), passed: at.passed(), open: map[uint32]uint32{},
	}
}

func (at Failure) written() []written {
	return fold(slices.DeleteFunc(slices.Concat(at.Past, at.Ahead), IsHook), 0)
}

func (at Failure) passed() map[*recordv1.Step]bool {
	passed := map[*recordv1.Step]bool{}
	for _, step := range at.Past {
		passed[step] = true
	}
	return passed
}

func (w written) last() *recordv1.Step { return w.leaves[len(w.leaves)-1] }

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
	for len(old) > 0 && e.passed[old[0].last()] {
		if len(today) == 0 || !old[0].sameText(today[0]) {
			return nil, fmt.Errorf("%q has passed, and the edit changes it or what comes before it. Change only the failed step and those after it", old[0].step.GetText())
		}
		if !old[0].alike(today[0]) {
			return nil, fmt.Errorf("%q has passed, and the edit changes the steps in it. Leave a composite step as it is once one use of it has passed", old[0].step.GetText())
		}
		old = old[1:]
		today = today[1:]
	}
	if len(old) == 0 || !e.passed[old[0].leaves[0]] {
		return leavesOf(today), nil
	}
	begun, err := e.expandAsBefore(old[0], today, depth)
	if err != nil {
		return nil, err
	}
	today[0] = begun
	e.open[begun.number] = old[0].number
	if !old[0].sameText(begun) {
		e.corrected = append(e.corrected, &recordv1.Parent{Number: old[0].number, Step: begun.step})
	}
	inner, err := e.rest(old[0].inner, begun.inner, depth+1)
	if err != nil {
		return nil, err
	}
	return slices.Concat(inner, leavesOf(today[1:])), nil
}

// sameUse says that two steps use one composite step after the same wait, perhaps with other values.
func (w written) sameUse(today written) bool {
	return w.sameText(today) || w.step.GetDelegate() == "" && samePattern(w.step, today.step) && proto.Equal(w.step.GetWait(), today.step.GetWait())
}

// WithParents returns a step that has other forms of some of its parents, which are known by their numbers.
func WithParents(step *recordv1.Step, parents []*recordv1.Parent) *recordv1.Step {
	for _, parent := range parents {
		i := slices.IndexFunc(step.GetParents(), func(own *recordv1.Parent) bool { return own.GetNumber() == parent.GetNumber() })
		if i < 0 {
			continue
		}
		step = proto.CloneOf(step)
		first := step.GetParents()[i].GetFirst()
		step.Parents[i] = &recordv1.Parent{Number: parent.GetNumber(), Step: parent.GetStep(), First: true}
		if !first {
			step.Parents[i] = later(step.GetParents()[i : i+1])[0]
		}
	}
	return step
}

// expandAsBefore returns today's form of a composite step that has passed in part. If the step was handed on to it, its first owner is not asked again.
func (e *edit) expandAsBefore(old written, today []written, depth int) (written, error) {
	if len(today) == 0 || !old.sameUse(today[0]) {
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
