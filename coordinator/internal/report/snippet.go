package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

const maxSnippets = 8

var (
	value            = regexp.MustCompile(`"[^"]*"|'[^']*'|-?\d+(?:\.\d+)?|` + pattern.Hole)
	chosenTeam       = regexp.MustCompile(`^\[[^\]]*\] *`)
	escapeExpression = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `{`, `\{`, `/`, `\/`)
	goTypes          = map[string]string{"{string}": "string", "{int}": "int", "{float}": "float64", "{}": "string"}
)

type draftStep struct {
	expression string
	arguments  []string
}

// Snippets returns Go code that would give an undefined step an owner, the likeliest first.
func Snippets(step *recordv1.Step) []string {
	text, _ := reference.Holes(step)
	text = strings.TrimPrefix(text, step.GetWait().GetText())
	if step.GetChosenTeam() != "" {
		text = chosenTeam.ReplaceAllString(text, "")
	}
	drafts := []draftStep{{}}
	copied := 0
	for _, at := range value.FindAllStringIndex(text, -1) {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(text[at[1]:])
		if inWord(before) || inWord(after) {
			continue
		}
		drafts = extend(drafts, escapeExpression.Replace(text[copied:at[0]]), parametersFor(text[at[0]:at[1]]))
		copied = at[1]
	}
	var snippets []string
	for _, d := range drafts {
		d.expression += escapeExpression.Replace(text[copied:])
		snippets = append(snippets, d.code(step))
	}
	return snippets
}

func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}

func parametersFor(value string) []string {
	switch {
	case value == pattern.Hole:
		return []string{"{}"}
	case value[0] == '"' || value[0] == '\'':
		return []string{"{string}"}
	case strings.Contains(value, "."):
		return []string{"{float}"}
	}
	return []string{"{int}", "{float}"}
}

func extend(drafts []draftStep, literal string, parameters []string) []draftStep {
	var longer []draftStep
	for _, d := range drafts {
		for _, p := range parameters {
			argument := fmt.Sprintf("arg%d %s", len(d.arguments)+1, goTypes[p])
			longer = append(longer, draftStep{d.expression + literal + p, append(slices.Clip(d.arguments), argument)})
		}
	}
	return longer[:min(len(longer), maxSnippets)]
}

func (d draftStep) code(step *recordv1.Step) string {
	arguments := append([]string{"t *stepsdk.T"}, d.arguments...)
	if step.GetTable() != nil {
		arguments = append(arguments, "table stepsdk.Table")
	}
	if step.GetDocString() != nil {
		arguments = append(arguments, "doc stepsdk.DocString")
	}
	options := ""
	if strings.HasPrefix(d.expression, "^") || strings.HasSuffix(d.expression, "$") {
		options += ", stepsdk.Expression()"
	}
	if plan.Within(step) != nil {
		options += ", stepsdk.Repeatable()"
	}
	return fmt.Sprintf("team.Step(%q, func(%s) error {\n\treturn t.Pending(\"not written yet\")\n}%s)", d.expression, strings.Join(arguments, ", "), options)
}
