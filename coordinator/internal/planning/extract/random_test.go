package extract_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/extract"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// sent returns what the teams get when the files run. It shares no code with the proof.
func sent(t *testing.T, files ...selection.File) []string {
	all, err := selection.Select(files, selection.Filter{})
	require.NoError(t, err)
	require.Empty(t, all.Faults)
	plans, err := plan.New(teams().WithProject(all.Composites)).Run(all.Plans())
	require.NoError(t, err)
	var calls []string
	for _, p := range plans {
		for _, step := range p.Steps {
			values := reference.Values{Parameters: map[string]*stepv1.Parameter{"p": {Value: "7"}}}
			resolved, err := values.Resolve(step)
			if err != nil {
				calls = append(calls, "fails")
				continue
			}
			calls = append(calls, fmt.Sprint(plan.Owner(step).DefinitionId, resolved.KeywordType, step.Wait.GetText(), resolved.DocString.GetContent()))
			for _, a := range resolved.Arguments {
				text, _ := pattern.Text(a)
				calls = append(calls, text)
			}
			for _, row := range resolved.Table.GetRows() {
				calls = append(calls, row.Cells...)
			}
		}
	}
	return calls
}

func TestTeamsGetTheSameAfterAnyChangeThatIsMade(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	value := func() string {
		return pick("Noor", "5", "-5", "5.5", "<x>", "<name>", `\<b>`, "${param.p}", `\${param.p}`, `a\\b`, "é", "$", "Noor's")
	}
	made := 0
	for range 400 {
		text := scenario
		for i := range 4 {
			step := pick(value()+" has 5 euros", `the memo is "`+value()+value()+`"`, "after 5 days "+value()+" is happy",
				"these rows:\n|"+value()+"|"+value()+value()+"|", "this note:\n\"\"\"\n "+value()+" "+value()+"\n\"\"\"")
			if i == 1 || i == 2 {
				text += ">"
			}
			text += pick("Given ", "When ", "Then ", "And ", "But ", "* ") + step + "\n"
		}
		sentence := "we meet " + value() + ` with "` + value() + `"` + pick("", " and <x>")
		r := request("a.feature", text+"Examples:\n|x|\n|Sam|\n|12|\n", sentence)
		result, err := extract.Steps(teams(), r)
		if err != nil {
			continue
		}
		made++
		after := sent(t, selection.File{URI: "a.feature", Text: result.From}, selection.File{URI: "a.steps", Text: result.Into})
		require.Equal(t, sent(t, r.Files...), after, strings.Join([]string{text, result.From, result.Into}, "\n"))
	}
	assert.Greater(t, made, 50, "the others are refused, most for a placeholder that only the lines or only the sentence has")
}
