package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func TestMomentsAndTheStepsThatLookLikeThem(t *testing.T) {
	unknown := catalogtest.New(
		catalogtest.Manifest("bank", "it is paid", "{} is happy", "the batch runs", "it rains"),
		catalogtest.Manifest("ops", "at end-of-day the batch runs", "after {int} working days the batch runs", "at {word} it rains"),
	)
	none := unknown.WithClock(wait.Clock{})
	with := unknown.WithClock(wait.Clock{Calendar: &recordv1.Calendar{Moments: map[string]*recordv1.ClockTime{"end-of-day": {}, "cutoff": {}}}})
	for _, c := range []struct {
		catalog          *catalog.Catalog
		text, want, hint string
	}{
		{with, "at end-of-day it is paid", "at end-of-day |bank()", ""},
		{with, "At Cutoff, Noor is happy", "At Cutoff, |bank(Noor)", ""},
		{with, "at cutoff [bank] it is paid", "at cutoff |bank()", ""},
		{with, "at cutoff nobody knows", "at cutoff |", ""},
		{with, "at cutof Noor is happy", "at cutof |bank(Noor)", ""},
		{with, "at End_of_day Noor is happy", "at End_of_day |bank(Noor)", ""},
		{with, "at home Noor is happy", "|bank(at home Noor)", ""},
		{with, "at Saint-Denis Noor is happy", "|bank(at Saint-Denis Noor)", ""},
		{with, "at checkout it is paid", "|", ""},
		{with, "at the end of the day Noor is happy", "|", `start the step with "at end-of-day"`},
		{with, "after cut off Noor is happy", "|", `"at cutoff"`},
		{with, "after 2 working days at cutoff Noor is happy", "after 2 working days |", "A step has one wait"},
		{with, "[bank] at cutoff Noor is happy", "|", "A wait stands before the bracket"},
		{with, "after 2 buisness days Noor is happy", "|", "looks like a wait"},
		{with, "after 2 more working days Noor is happy", "|", "looks like a wait"},
		{with, "after ${param.n} working days Noor is happy", "|", "A value is never read as a wait"},
		{with, "at end-of-day the batch runs", "|ops()", ""},
		{with, "after 2 working days the batch runs", "|ops(2)", ""},
		{with, "at check-in it rains", "|ops(check-in)", ""},
		{with, "at cutoff it rains", "at cutoff |ops(cutoff) bank()", ""},
		{none, "at end-of-day Noor is happy", "at end-of-day |bank(Noor)", ""},
		{none, "at end-of-day it rains", "|ops(end-of-day)", ""},
		{none, "at end-of-day the batch runs", "|ops()", ""},
		{none, "at cutoff it is paid", "at cutoff |bank()", ""},
		{none, "at lunch it is paid", "|", ""},
		{unknown, "at lunch it is paid", "at lunch |bank()", ""},
	} {
		step := &recordv1.Step{Text: c.text}
		require.NoError(t, plan.New(c.catalog).Bind(step), c.text)
		assert.Equal(t, c.want, reading(step), c.text)
		assert.Contains(t, strings.Join(step.GetAdvice().GetHints(), " "), c.hint, c.text)
	}
	dutch := &recordv1.Step{Text: "om cutoff Noor is happy", Language: "nl"}
	require.NoError(t, plan.New(with).Bind(dutch))
	assert.Equal(t, "cutoff", dutch.GetWait().GetAtMoment())
	assert.ErrorContains(t, plan.New(with).Bind(&recordv1.Step{Text: "at cutoff Europe/London Noor is happy"}), "its zone from the calendar")
	assert.ErrorContains(t, plan.New(with).Bind(&recordv1.Step{Text: "at cutoff"}), "no step after it")
}
