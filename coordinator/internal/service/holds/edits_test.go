package holds_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
)

// files reads the scenarios of a feature, and after "+" composite steps. A slash begins a line.
func files(text string) []selection.File {
	scenarios, steps, found := strings.Cut(strings.ReplaceAll(text, "/", "\n"), "+")
	all := []selection.File{{URI: "a.feature", Text: "Feature: F\n" + scenarios + "\n"}}
	if found {
		all = append(all, selection.File{URI: "a.steps", Text: steps + "\n"})
	}
	return all
}

// In each history the first scenario passes one step, and then fails whatever it sends. Only the last edit is in question.
func TestAHistoryOfEdits(t *testing.T) {
	const s, other = "Scenario: S/* it pays/", "Scenario: T/* it pays/"
	const inside = "Scenario: S/* it is done+Step: it is done/* it pays/"
	const rows = s + "* it refunds <n>/Examples:/|who|n|/"
	const removed, doubt = "seems to remove it", "nobody can tell"
	for name, c := range map[string]struct {
		texts         []string
		sent, refusal string
	}{
		"another takes its name": {refusal: doubt, texts: []string{
			s + "* it refunds 1/* it ships/" + other + "* it refunds 1/* it closes", s + "* it refunds 1/* it closes"}},
		"the two swap names": {refusal: doubt, texts: []string{
			s + "* it refunds 1/" + other + "* it refunds 2", other + "* it refunds 1/" + s + "* it refunds 2"}},
		"one that an edit has added takes its name": {refusal: doubt, texts: []string{
			s + "* it refunds 1/* it ships", s + "* it refunds 1/* it ships/" + other + "* it refunds 1/* it closes", s + "* it refunds 1/* it closes"}},
		"it is corrected to read as another": {sent: "it refunds 2", texts: []string{
			s + "* it refunds 1/" + other + "* it refunds 2", s + "* it refunds 2/" + other + "* it refunds 2"}},

		"the inner step is removed": {refusal: removed, texts: []string{inside + "* it refunds 1/* it ships", inside + "* it ships"}},
		"its composite step is written out without it": {refusal: removed, texts: []string{
			s + "* it is done+Step: it is done/* it refunds 1/* it ships", s + "* it ships"}},
		"its composite step is renamed without it": {refusal: removed, texts: []string{
			s + "* it is done+Step: it is done/* it refunds 1/* it ships", s + "* it is over+Step: it is over/* it ships"}},
		"it is changed, and then removed": {refusal: removed, texts: []string{
			s + "* it refunds 1/* it ships", s + "* it refunds 2/* it ships", s + "* it ships"}},
		"it is moved back, and then removed": {refusal: removed, texts: []string{
			s + "* it refunds 1/* it ships", s + "* it ships/* it refunds 1", s + "* it ships"}},
		"the next is removed, and it then becomes that": {refusal: removed, texts: []string{
			s + "* it refunds 1/* it ships", s + "* it refunds 1", s + "* it ships"}},
		"it becomes a step that has passed": {refusal: "a copy of", texts: []string{s + "* it refunds 1", s + "* it pays"}},

		"it is corrected twice":   {sent: "it refunds 3", texts: []string{s + "* it refunds 1", s + "* it refunds 2", s + "* it refunds 3"}},
		"it reads as the next":    {sent: "it refunds 2", texts: []string{s + "* it refunds 1/* it refunds 2", s + "* it refunds 2/* it refunds 2"}},
		"the inner step is fixed": {sent: "it refunds 2", texts: []string{inside + "* it refunds 1/* it refunds 2", inside + "* it refunds 2/* it refunds 2"}},
		"a row is added above":    {sent: "it refunds 1", texts: []string{rows + "|ada|1|", rows + "|bo|5|/|ada|1|"}},
		"the passed step tells it from the new row": {sent: "it refunds 2", texts: []string{
			"Scenario: S/* it refunds <a>/* it refunds <n>/Examples:/|a|n|/|7|1|", "Scenario: S/* it refunds <a>/* it refunds <n>/Examples:/|a|n|/|8|1|/|7|2|"}},
		"and its own is corrected, twice": {sent: "it refunds 3", texts: []string{
			rows + "|ada|1|", rows + "|bo|5|/|ada|2|", rows + "|cy|1|/|bo|5|/|ada|3|"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := held(t, fails, files(c.texts[0])...)
			last := len(c.texts) - 1
			for hold := 1; hold < last; hold++ {
				require.NoError(t, f.holds.Continue(t.Context(), f.request(uint32(hold), files(c.texts[hold])...)))
				f.execute(fails)
			}
			r := f.request(uint32(last), files(c.texts[last])...)
			if c.refusal != "" {
				f.refuses(r, c.refusal)
				return
			}
			require.NoError(t, f.holds.Continue(t.Context(), r))
			assert.Equal(t, c.sent, f.execute(fails))
		})
	}
}

func TestAValueOfACompositeStepIsCorrectedWhereNoPassedStepHasIt(t *testing.T) {
	text := func(n, last string) []selection.File {
		return files("Scenario: S/* it returns " + n + "/* it refunds " + last + "+Step: it returns {n:int}/* it pays/* it refunds <n>")
	}
	f := held(t, fails, text("1", "8")...)
	require.NoError(t, f.holds.Continue(t.Context(), f.request(1, text("2", "8")...)))
	f.execute(passes, fails)
	s, err := f.store.Journal.Scenario(t.Context(), f.run.Id, 0)
	require.NoError(t, err)
	assert.Equal(t, "it returns 2", s.Attempts[0].Steps[0].Step.Parents[0].Step.Text)
	assert.Equal(t, "it refunds 2", s.Attempts[0].Steps[1].Step.Text)
	assert.Equal(t, "it returns 1", s.Plan.Steps[0].Parents[0].Step.Text)

	f.refuses(f.request(2, text("1", "8")...), "has passed")
	require.NoError(t, f.holds.Continue(t.Context(), f.request(2, text("2", "9")...)))
	assert.Equal(t, "it refunds 9", f.execute(fails))
}
