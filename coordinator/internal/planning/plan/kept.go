package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// A text does not say whether its author has changed the failed step or removed it. So both readings are priced
// by the changes that they need, and the step counts as kept only if that reading is the cheaper one.
const (
	costOfCorrecting = 1
	costOfAdding     = 2
	costOfRemoving   = 2
	costOfRewriting  = 3
)

// checkKept refuses a text that lacks a step which has failed, and has not passed since. So several edits can do no more than one.
func (e *edit) checkKept() error {
	if _, err := e.at.standIn(e.today); err != nil {
		return err
	}
	for _, earlier := range e.at.Earlier {
		if step, _ := earlier.standIn(e.old); step == nil || e.passed[step] {
			continue
		}
		if _, err := earlier.standIn(e.today); err != nil {
			return fmt.Errorf("together with the earlier edits: %w", err)
		}
	}
	return nil
}

// standIn returns what the failed step has become in a later text. That is nil for a hook.
func (at Failure) standIn(later []written) (*recordv1.Step, error) {
	if IsHook(at.Step) {
		return nil, nil
	}
	old, today := afterPassed(at.written(), later, at.passed())
	if kept := unchanged(at.Step, old, today); kept != nil {
		return kept, nil
	}
	before := leavesOf(old)
	after := leavesOf(today)
	i := slices.Index(before, at.Step)
	passed := slices.Concat(slices.DeleteFunc(slices.Clone(at.Past), IsHook), before[:i])
	var found, copied *recordv1.Step
	costs, removal := readings(before, i, after)
	least := removal
	for j, cost := range costs {
		switch {
		case cost >= least:
		case slices.ContainsFunc(passed, func(step *recordv1.Step) bool { return sameSentence(step, after[j]) }) && !mayReadAsPassed(at.Step, after[j]):
			copied = after[j]
		default:
			found = after[j]
			least = cost
		}
	}
	switch {
	case found != nil:
		return found, nil
	case copied != nil:
		return nil, fmt.Errorf("%q has failed, and the edit puts a copy of %q in its place, which has passed. Keep the failed step, or correct it", at.Step.GetText(), copied.GetText())
	}
	return nil, fmt.Errorf("%q has failed, and the edit seems to remove it. Keep it or change it where it stands; to change it, remove no other step", at.Step.GetText())
}

// afterPassed drops the steps that have passed, and as many of today's.
func afterPassed(old, today []written, passed map[*recordv1.Step]bool) (oldRest, todayRest []written) {
	for len(old) > 0 && len(today) > 0 && passed[old[0].last()] {
		old = old[1:]
		today = today[1:]
	}
	if len(old) == 0 || len(today) == 0 || !passed[old[0].leaves[0]] {
		return old, today
	}
	oldRest, todayRest = afterPassed(old[0].inner, today[0].inner, passed)
	return slices.Concat(oldRest, old[1:]), slices.Concat(todayRest, today[1:])
}

// unchanged returns the failed step if its text is still there as often as it was, or nil.
// It may have become a composite step, or one around it may have become an ordinary step.
func unchanged(failed *recordv1.Step, old, today []written) *recordv1.Step {
	if kept := withText(today, failed); len(kept) > 0 && len(kept) >= len(withText(old, failed)) {
		return kept[0].last()
	}
	composite := func(w written) bool { return w.inner != nil }
	for _, parent := range failed.GetParents() {
		ordinary := func(all []written) []written {
			named := func(w written) bool { return w.step.GetText() == parent.GetStep().GetText() }
			return slices.DeleteFunc(matching(all, named), composite)
		}
		if kept := ordinary(today); len(kept) > len(ordinary(old)) {
			return kept[0].step
		}
	}
	return nil
}

func withText(all []written, step *recordv1.Step) []written {
	return matching(all, func(w written) bool { return SameText(w.step, step) })
}

// matching also looks inside composite steps.
func matching(all []written, wanted func(written) bool) []written {
	var found []written
	for _, w := range all {
		if wanted(w) {
			found = append(found, w)
		}
		found = append(found, matching(w.inner, wanted)...)
	}
	return found
}

// readings returns what an edit costs if old[i] has become each of today's steps, and if it has been removed.
func readings(old []*recordv1.Step, i int, today []*recordv1.Step) (becoming []int, removal int) {
	head := editCosts(old[:i], today)
	tail := editCosts(reversed(old[i+1:]), reversed(today))
	slices.Reverse(tail)
	removal = math.MaxInt
	for j := range head {
		removal = min(removal, head[j]+costOfRemoving+tail[j])
	}
	for j, step := range today {
		cost := changeCost(old[i], step)
		if misspelt(old[i], step) {
			cost = min(cost, costOfCorrecting)
		}
		becoming = append(becoming, head[j]+cost+tail[j+1])
	}
	return becoming, removal
}

func reversed(steps []*recordv1.Step) []*recordv1.Step {
	steps = slices.Clone(steps)
	slices.Reverse(steps)
	return steps
}

// editCosts returns the least that it costs to turn some steps into today[:j], for each j.
func editCosts(old, today []*recordv1.Step) []int {
	costs := make([]int, len(today)+1)
	for j := range costs {
		costs[j] = j * costOfAdding
	}
	for _, step := range old {
		above := slices.Clone(costs)
		costs[0] += costOfRemoving
		for j, other := range today {
			costs[j+1] = min(above[j]+changeCost(step, other), above[j+1]+costOfRemoving, costs[j]+costOfAdding)
		}
	}
	return costs
}

func changeCost(old, today *recordv1.Step) int {
	switch {
	case SameText(old, today):
		return 0
	case samePattern(old, today):
		return costOfCorrecting
	}
	return costOfRewriting
}

func samePattern(a, b *recordv1.Step) bool {
	return Owner(a) != nil && Owner(a).GetTeam() == Owner(b).GetTeam() && Owner(a).GetDefinitionId() == Owner(b).GetDefinitionId()
}

func withoutWait(step *recordv1.Step) string {
	return strings.TrimPrefix(step.GetText(), step.GetWait().GetText())
}

func sameSentence(a, b *recordv1.Step) bool {
	return withoutWait(a) == withoutWait(b) && sameData(a, b)
}

func sameData(a, b *recordv1.Step) bool {
	return proto.Equal(a.GetTable(), b.GetTable()) && proto.Equal(a.GetDocString(), b.GetDocString())
}

// misspelt says that a step with no owner is nearly another, or is that but for a team in front.
func misspelt(old, today *recordv1.Step) bool {
	text := withoutWait(old)
	return Owner(old) == nil && (strings.HasSuffix(today.GetText(), text) || spelling.Distance(text, withoutWait(today)) <= max(2, len(text)/5))
}

// mayReadAsPassed says that a change is plainly a correction, though a step which has passed reads the same:
// of the spelling, of the wait, or of one value in a check.
func mayReadAsPassed(failed, today *recordv1.Step) bool {
	if sameSentence(failed, today) || misspelt(failed, today) {
		return true
	}
	checks := Owner(today).GetRepeatable() || failed.GetKeywordType() == stepv1.KeywordType_KEYWORD_TYPE_THEN
	return checks && samePattern(failed, today) && changedValues(failed, today) <= 1
}

// changedValues compares two steps of one pattern. A table or a doc string is one value.
func changedValues(a, b *recordv1.Step) int {
	n := 0
	if !sameData(a, b) {
		n++
	}
	others := reference.Arguments(b)
	for i, value := range reference.Arguments(a) {
		if i >= len(others) || value != others[i] {
			n++
		}
	}
	return n
}
