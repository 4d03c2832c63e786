package view_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/enginetest"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	failed  = recordv1.Status_STATUS_FAILED
	skipped = recordv1.Status_STATUS_SKIPPED
)

// outline opens only what a view would.
func outline(nodes []*view.Node, margin string) (lines []string) {
	for _, n := range nodes {
		lines = append(lines, fmt.Sprintf("%s%s: %s, %s", margin, view.StepTitle(n.GetStep()), view.StatusName(n.GetStatus()), n.Busy()))
		if n.Open() {
			lines = append(lines, outline(n.Inner, margin+"  ")...)
		}
	}
	return lines
}

func TestACompositeStepIsOneStepThatOpensWhereItFailed(t *testing.T) {
	j := enginetest.Begin(t, "Given after 1 hour it settles\nWhen it pays and settles\nThen it settles\n")
	j.Wait(time.Hour)
	j.Pass()
	j.Pass()
	j.Pass()
	assert.Equal(t, 1, view.Passing(j.Attempt()), "a composite step that has only begun")
	assert.True(t, view.Fold(j.Attempt().GetSteps())[1].Open())
	j.Miss("no")
	j.End(failed, skipped, skipped, skipped)
	assert.Equal(t, []string{
		"Given after 1 hour it settles: passed, 2s",
		"When it pays and settles: failed, 2s",
		"  * it pays: passed, 1s",
		"  * it settles: failed, 1s",
		"    * it checks: failed, 1s",
		"    * it sees 1: skipped, 0s",
		"Then it settles: skipped, 0s",
	}, outline(view.Fold(j.Attempt().GetSteps()), ""))
	assert.Equal(t, 3, view.Length(j.Plan))
	assert.Equal(t, 1, view.Passing(j.Attempt()))
}

func TestACompositeStepThatALateHookHasStoppedHasNotPassed(t *testing.T) {
	j := enginetest.Begin(t, "Given it settles\n")
	j.Pass()
	j.HandOn("it is mailed")
	j.Miss("no")
	j.End(failed, skipped)
	assert.Equal(t, []string{
		"Before hook: joins: failed, 1s",
		"Given it settles: skipped, 3s",
		"  * it checks: passed, 1s",
		"  * it sees 1: skipped, 2s",
	}, outline(view.Fold(j.Attempt().GetSteps()), ""))
	assert.Zero(t, view.Passing(j.Attempt()))
}

func TestAStepThatTheLastRoundNeverReachedHasNoResult(t *testing.T) {
	j := enginetest.Begin(t, "Then within 10 seconds it settles\n")
	j.Pass()
	j.Miss("of an earlier round")
	j.Repeat()
	assert.Nil(t, view.LastTry(j.Attempt().GetSteps()[1]))
	j.Miss("of the last round")
	j.End(failed, skipped)
	steps := j.Attempt().GetSteps()
	assert.Equal(t, []string{"Then within 10 seconds it settles: failed, 3s", "  * it checks: failed, 1s", "  * it sees 1: skipped, 0s"}, outline(view.Fold(steps), ""))
	assert.Equal(t, "of the last round", view.Explanation(steps[0]))
	assert.Empty(t, view.Explanation(steps[1]))
	assert.Equal(t, 2, view.Fold(steps)[0].Rounds())
}

func TestTheTryThatHandedAStepOnIsNoTryOfTheFirstInnerStep(t *testing.T) {
	j := enginetest.Begin(t, "Given it pays\n")
	j.HandOn("it settles")
	assert.Nil(t, view.LastTry(j.Attempt().GetSteps()[0]))
	j.Pass()
	j.Pass()
	assert.Equal(t, 1, view.Tries(j.Attempt().GetSteps()[0]))
	assert.Equal(t, []string{"Given it pays: passed, 3s"}, outline(view.Fold(j.Attempt().GetSteps()), ""))
	assert.Equal(t, view.Length(j.Plan), view.Passing(j.Attempt()))
}

func TestTheTimeOfAWithinBeginsAfterTheWaitBeforeIt(t *testing.T) {
	j := enginetest.Begin(t, "Then after 1 hour it polls\n")
	j.Wait(time.Hour)
	steps := j.Attempt().GetSteps()
	assert.Nil(t, view.Deadline(nil, steps, steps[0]))
	j.Pass()
	j.Miss("not yet")
	j.Repeat()
	j.Pass()
	steps = j.Attempt().GetSteps()
	assert.Equal(t, enginetest.Start.Add(time.Hour), view.WaitEnd(steps[0]).AsTime())
	for _, step := range steps {
		assert.Equal(t, enginetest.Start.Add(time.Hour+10*time.Second), view.Deadline(nil, steps, step).AsTime())
	}
}
