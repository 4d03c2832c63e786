package plan

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/invisible"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

var commaInNumber = regexp.MustCompile(`(\d),(\d)`)

// typos holds typing mistakes that are hard to see, each with its correction.
var typos = []struct {
	mend func(string) string
	hint string
}{
	{
		strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`, "‘", "'", "’", "'").Replace,
		`The step has curly quotes (“ ” ‘ ’). With straight quotes (" ') it has an owner.`,
	},
	{strings.NewReplacer("–", "-", "—", "-", "−", "-").Replace, "The step has a dash (– — −). With a hyphen (-) it has an owner."},
	{
		func(text string) string { return strings.Join(strings.Fields(text), " ") },
		"The step has extra spaces. With single spaces it has an owner.",
	},
	{func(text string) string { return strings.TrimRight(text, ".:;,") }, "Without the punctuation at its end, the step has an owner."},
	{
		func(text string) string { return commaInNumber.ReplaceAllString(text, "$1.$2") },
		"The step has a comma in a number. With a decimal point it has an owner; thousands take no separator.",
	},
}

func (p *Planner) advise(s sentence) *recordv1.Advice {
	advice := &recordv1.Advice{Debt: p.debtOf([]string{s.team})}
	if hint := p.bracketHint(s); hint != "" {
		blameText(advice, hint)
		_, s.text = splitBracket(s.text)
	}
	if s.published && p.matcher != p.teamsMatcher {
		if own, _ := p.matcher.Match(s.language, s.text, s.keyword); len(own) > 0 && own[0].Team() == catalog.Project {
			advice.Hints = append(advice.Hints, "This project has such a composite step, but a team's steps cannot use it.")
		}
	}
	for _, m := range typos {
		mended := m.mend(s.text)
		if matches, _, _ := p.match(mended, s); mended != s.text && len(matches) > 0 {
			blameText(advice, m.hint)
		}
	}
	if found := invisible.Find(s.text); found != "" && s.verbatim {
		advice.Hints = append(advice.Hints, "The step's text has "+found+".")
	}
	if leftOut := p.catalog.LeftOut(); leftOut != nil {
		advice.Hints = append(advice.Hints, "It may belong to a team that only-teams leaves out: "+strings.Join(leftOut, ", ")+".")
	}
	otherKeyword, _ := p.matcherFor(s).Match(s.language, s.text, stepv1.KeywordType_KEYWORD_TYPE_UNSPECIFIED)
	for _, m := range otherKeyword {
		if m.Accepts(s.keyword) {
			continue
		}
		advice.Hints = append(advice.Hints, fmt.Sprintf("Team %s has this step only as a %s step.", m.Team(), catalog.KeywordName(m.GetKeywordType())))
	}
	for _, e := range p.catalog.Nearest(s.text, 3) {
		advice.Nearest = append(advice.Nearest, e.Binding())
		if e.Err != nil {
			advice.Hints = append(advice.Hints, fmt.Sprintf("The pattern at %s matches nothing: %s.", registry.Place(e.GetLocation()), e.Fault()))
		}
	}
	if strings.Contains(s.text, pattern.Hole) && advice.GetNearest() != nil {
		advice.Hints = append(advice.Hints, "The owner is found before a value is known, so a value can stand only where a pattern has a parameter.")
	}
	return advice
}

// blameText adds a hint that is followed by rewording the step, and not by writing a new one.
func blameText(advice *recordv1.Advice, hint string) {
	advice.Hints = append(advice.Hints, hint)
	advice.Misworded = true
}

// maxWaitWords is the most words that a wait at the end of a step is looked for in.
const maxWaitWords = 12

// trailingWithin returns the "within" that a text ends in, or "".
func trailingWithin(text, language string) string {
	words := strings.Fields(strings.TrimRight(text, ".!"))
	for i := max(1, len(words)-maxWaitWords); i < len(words); i++ {
		ending := strings.Join(words[i:], " ")
		const step = "x"
		w, rest, _ := wait.Split(ending+" "+step, language)
		if wait.Repeats(w) && rest == step {
			return ending
		}
	}
	return ""
}
