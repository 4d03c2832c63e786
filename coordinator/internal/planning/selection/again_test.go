package selection_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

func TestAScenarioIsFoundAgainOnlyWithoutDoubt(t *testing.T) {
	const doubt = "nobody can tell"
	const outline = "Scenario: S/* <a> <b>/Examples:/|a|b|/"
	read := func(text string) *selection.Selection {
		s, err := selection.Select([]selection.File{{URI: "a.feature", Text: "Feature: F\n" + strings.ReplaceAll(text, "/", "\n")}}, selection.Filter{})
		require.NoError(t, err)
		require.Empty(t, s.Faults)
		return s
	}
	// The first scenario is looked for. Each case has its step as it is found, or a refusal.
	for name, c := range map[string]struct{ was, now, want string }{
		"it has moved":               {"Scenario: S/* x/Scenario: T/* t", "Scenario: T/* t//Scenario: S/* y", "y"},
		"it is renamed":              {"Scenario: S/* x", "Scenario: T/* x", `no scenario "S" any more`},
		"it is in another rule":      {"Rule: R/Scenario: S/* x", "Rule: Q/Scenario: S/* x", `no scenario "S" any more`},
		"its twin is as it was":      {"Scenario: S/* x/Scenario: S/* t", "Scenario: S/* y/Scenario: S/* t", "y"},
		"its twin has its place":     {"Scenario: S/* x/Scenario: S/* t", "Scenario: S/* t/Scenario: S/* x", doubt},
		"only its twin is left":      {"Scenario: S/* x/Scenario: S/* t", "Scenario: S/* t", doubt},
		"it has got a twin":          {"Scenario: S/* x", "Scenario: S/* t/Scenario: S/* x", doubt},
		"its row has moved":          {outline + "|1|2|/|3|4|", outline + "|0|0|/|3|4|/|1|2|", "1 2"},
		"its row is edited":          {outline + "|1|2|/|3|4|", outline + "|7|8|/|3|4|", "7 8"},
		"both rows are edited":       {outline + "|1|2|/|3|4|", outline + "|1|8|/|3|9|", "1 8"},
		"both are edited and swap":   {outline + "|1|2|/|3|4|", outline + "|3|9|/|1|8|", "1 8"},
		"its row is removed":         {outline + "|1|2|/|3|4|", outline + "|3|4|", doubt},
		"and another is added":       {outline + "|1|2|/|3|4|", outline + "|3|4|/|5|6|", doubt},
		"it is deleted for another":  {"Scenario: S/* x/* a/Scenario: T/* x/* b", "Scenario: S/* x/* b", doubt},
		"which is edited too":        {"Scenario: S/* x/* a/* c/Scenario: T/* x/* b/* d", "Scenario: S/* y/* b/* d", doubt},
		"it is renamed for another":  {"Scenario: S/* x/* a/Scenario: T/* x/* b", "Scenario: U/* x/* a/Scenario: S/* x/* b", doubt},
		"it is renamed for a new":    {"Scenario: S/* x/* a", "Scenario: U/* x/* a/Scenario: S/* x/* b", doubt},
		"only its twin has the name": {"Scenario: S/* x/* a/Scenario: S/* x/* b", "Scenario: U/* x/* a/Scenario: S/* x/* b", doubt},
		"an outline takes its name":  {outline + "|1|2|/" + strings.Replace(outline, ": S", ": T", 1) + "|1|4|", outline + "|1|4|", doubt},
		"another is deleted":         {"Scenario: S/* x/* a/* c/Scenario: T/* x/* b/* d", "Scenario: S/* y/* a/* c", "y"},
		"another is renamed":         {"Scenario: S/* x/Scenario: T/* x/* b", "Scenario: S/* x/Scenario: U/* x/* b", "x"},
		"twins get one correction":   {"Scenario: S/* x/* a/Scenario: S/* x/* b", "Scenario: S/* y/* a/Scenario: S/* y/* b", "y"},
		"it is edited below a new":   {outline + "|1|2|/|3|4|", outline + "|5|6|/|1|8|/|3|4|", "1 8"},
		"the new one is as like it":  {outline + "|1|2|", outline + "|5|2|/|1|8|", doubt},
		"a copy is added above":      {outline + "|1|2|", outline + "|1|2|/|1|2|", "1 2"},
		"it is edited into the next": {outline + "|1|2|/|3|4|", outline + "|3|4|/|3|4|", "3 4"},
		"the next is edited alone":   {outline + "|1|2|/|3|4|", outline + "|3|9|", doubt},
		"a like one is added below":  {outline + "|1|2|/|3|4|", outline + "|3|4|/|1|6|", doubt},
		"equal rows change alike":    {outline + "|1|2|/|1|2|", strings.Replace(outline, "<a> <b>", "<b> <a>", 1) + "|1|2|/|1|2|", "2 1"},
	} {
		earlier := read(c.was)
		found, err := read(c.now).FindAgain(earlier, earlier.Scenarios[0].Plan.Key, 0)
		if len(c.want) > 3 {
			assert.ErrorContains(t, err, c.want, name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, c.want, found.Steps[0].Text, name)
		}
	}
}
