package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// reading is what a step's text means.
type reading struct {
	wait     *recordv1.Wait
	bindings []*recordv1.Binding
	advice   *recordv1.Advice
	// team is the one that the step is limited to, if any.
	team string
}

type sentence struct {
	// text has a hole for each value that is filled in later. verbatim says that it is the step's own text all the same.
	text     string
	verbatim bool
	keyword  stepv1.KeywordType
	language string
	// team, unless it is empty, is the only one whose patterns count.
	team string
	// published says that a team has written it, so no project's composite steps count.
	published bool
	// timed says that its wait comes from a diagram's timer.
	timed bool
}

func sentenceOf(step *recordv1.Step) sentence {
	text, _ := reference.Holes(step)
	return sentence{
		text: text, verbatim: text == step.GetText(), keyword: step.GetKeywordType(), language: step.GetLanguage(),
		team: step.GetChosenTeam(), published: step.GetInner().GetPublisher() != "", timed: len(step.GetTimers()) > 0,
	}
}

func (p *Planner) matcherFor(s sentence) *catalog.Matcher {
	if s.published {
		return p.teamsMatcher
	}
	return p.matcher
}

// Bind gives a step its wait and its owners, and expands nothing. It fails if the wait is not valid,
// a number can be read in two ways, or a pattern takes too long.
func (p *Planner) Bind(step *recordv1.Step) error {
	if step.GetDelegate() != "" {
		return p.bindDelegate(step)
	}
	// A step that is bound again keeps the meaning that it was planned with.
	if step.GetBindings() == nil && step.GetAdvice() == nil {
		step.Fresh = reference.MentionsFresh(step)
	}
	s := sentenceOf(step)
	r, known := p.readings[s]
	if !known {
		var err error
		r, err = p.read(s)
		if err != nil {
			return err
		}
		p.readings[s] = r
	}
	step.Wait = r.wait
	step.Bindings = r.bindings
	step.Advice = r.advice
	step.ChosenTeam = r.team
	return nil
}

// Matches says whether a text is a step's. One that cannot be bound, as for a fault in its wait or its number, was meant as a step too.
func (p *Planner) Matches(text, language string) bool {
	step := &recordv1.Step{Text: text, Language: language}
	return p.Bind(step) != nil || step.GetBindings() != nil
}

// bindDelegate matches a sentence that is a team's data, and so has no wait, no references and plain numbers.
func (p *Planner) bindDelegate(step *recordv1.Step) error {
	text := step.GetDelegate()
	s := sentence{text: text, keyword: step.GetKeywordType(), team: step.GetChosenTeam(), published: true}
	matches, team, err := p.match(text, s)
	if err != nil {
		return err
	}
	step.ChosenTeam = team
	if p.startsWithWait(text, sentence{keyword: s.keyword, language: step.GetLanguage(), published: true}) {
		matches = spellingOut(matches, text)
		if len(matches) == 0 {
			return fmt.Errorf("the step was handed on as %q, which starts with a wait. Only a scenario can wait: write the wait in front of its step", text)
		}
	}
	step.Bindings = bindings(matches, s)
	if len(matches) == 0 {
		step.Advice = p.advise(s)
		step.Advice.Hints = append(step.Advice.Hints, fmt.Sprintf("The owner of %q handed it on as this sentence.", step.GetText()))
	}
	return nil
}

// UnfilledAdvice is for a model's test that has no expected result. No pattern owns its step, so it cannot pass.
const UnfilledAdvice = `Add a constraint that gives the result, or write the row under "Tests:" in the model.`

// Unfilled says whether a step stands for such a test.
func Unfilled(step *recordv1.Step) bool { return step.GetText() == model.UnfilledStep }

// read tries the text with plain spaces first, and then as it was typed, for a
// pattern that has a no-break space of its own.
func (p *Planner) read(s sentence) (reading, error) {
	if s.text == model.UnfilledStep {
		return reading{advice: &recordv1.Advice{Hints: []string{UnfilledAdvice}}}, nil
	}
	clean := plainSpaces(s.text)
	r, err := p.readText(clean, s)
	if err != nil || len(r.bindings) > 0 {
		return r, err
	}
	if clean != s.text {
		if typed, err := p.readText(s.text, s); err == nil && len(typed.bindings) > 0 {
			return typed, nil
		}
	}
	s.text = clean[len(r.wait.GetText()):]
	r.advice = p.advise(s)
	if within := trailingWithin(s.text, s.language); within != "" {
		blameText(r.advice, fmt.Sprintf("A wait stands before its step. Move %q to the front.", within))
	}
	if waitsByValue(clean, s.language) {
		blameText(r.advice, "A value is never read as a wait. Write the time itself.")
	}
	if r.wait != nil && p.startsWithWait(s.text, s) {
		blameText(r.advice, "A step has one wait. Give the first to a step of its own.")
	}
	if moment := p.alludedMoment(clean, s); r.wait == nil && moment != "" {
		blameText(r.advice, wait.MomentHint(moment))
	}
	if r.wait == nil && wait.Resembles(clean, s.language) {
		blameText(r.advice, `The start looks like a wait, and cannot be read as one. Write only an amount in digits and a unit, as in "after 1.5 hours", or a time such as "at 17:30".`)
	}
	if hint := p.swallowHint(r.wait, s); hint != "" && !r.advice.GetMisworded() {
		blameText(r.advice, hint)
	}
	return r, nil
}

func (p *Planner) readText(text string, s sentence) (reading, error) {
	whole, team, err := p.match(text, s)
	if err != nil {
		return reading{}, err
	}
	w, rest, waitErr := p.split(text, s)
	if waitErr != nil {
		own := spellingOut(whole, text)
		if len(own) == 0 {
			return reading{}, waitErr
		}
		return newReading(nil, own, s)
	}
	if w == nil && (waitsByValue(text, s.language) || wait.Resembles(text, s.language) || p.alludedMoment(text, s) != "") {
		// Any other pattern would swallow the words, and run with no wait.
		return newReading(nil, spellingOut(whole, text), s)
	}
	if w == nil {
		s.team = team
		whole, _, err = p.notSwallowing(whole, nil, s.language)
		if err != nil {
			return reading{}, err
		}
		return newReading(nil, whole, s)
	}
	if own := spellingOut(whole, text); p.keepsOwnStep(w, own) {
		return newReading(nil, own, s)
	}
	waited, team, err := p.match(rest, s)
	if err != nil {
		return reading{}, err
	}
	if len(waited) > 0 && team != s.team {
		// What follows the wait has chosen a team, so no pattern of another one has a claim.
		whole = slices.DeleteFunc(whole, func(m catalog.Match) bool { return m.Team() != team })
		s.team = team
	}
	if p.startsWithWait(rest, s) {
		waited = spellingOut(waited, rest)
	}
	waited, _, err = p.notSwallowing(waited, w, s.language)
	if err != nil {
		return reading{}, err
	}
	whole, err = notFitting(whole, rest, s.language)
	if err != nil {
		return reading{}, err
	}
	own := spellingOut(whole, text)
	switch {
	case len(waited) == 0 && len(own) == 0:
		return reading{wait: w, team: team}, nil
	case len(waited) == 0:
		return newReading(nil, own, s)
	case len(own) > 0 && oneTeam(slices.Concat(whole, waited)):
		return newReading(nil, own, s)
	}
	return newReading(w, slices.Concat(whole, waited), s)
}

func newReading(w *recordv1.Wait, matches []catalog.Match, s sentence) (reading, error) {
	for _, m := range matches {
		if m.Doubt != nil {
			return reading{}, m.Doubt
		}
	}
	return reading{wait: w, bindings: bindings(matches, s), team: s.team}, nil
}

// waitsByValue says whether a text would start with a wait if its holes had a number, a time or a duration.
func waitsByValue(text, language string) bool {
	first := strings.Index(text, pattern.Hole)
	if first < 0 {
		return false
	}
	return slices.ContainsFunc([]string{"2", "18:00", "2s"}, func(value string) bool {
		w, _, _ := wait.Split(strings.ReplaceAll(text, pattern.Hole, value), language)
		return len(w.GetText()) > first && first > 0
	})
}

// startsWithWait is true also for a wait that cannot be kept.
func (p *Planner) startsWithWait(text string, s sentence) bool {
	s.timed = false
	w, _, err := p.split(text, s)
	return w != nil || err != nil
}

// notFitting drops the patterns that match the step without its wait too. For those it is a wait.
func notFitting(whole []catalog.Match, rest, language string) ([]catalog.Match, error) {
	var kept []catalog.Match
	for _, m := range whole {
		fits, err := m.Fits(language, rest)
		if err != nil {
			return nil, err
		}
		if !fits {
			kept = append(kept, m)
		}
	}
	return kept, nil
}

func oneTeam(matches []catalog.Match) bool {
	return !slices.ContainsFunc(matches, func(m catalog.Match) bool { return m.Team() != matches[0].Team() })
}

// spellingOut returns the matches whose patterns start with the first word of the text's wait.
func spellingOut(matches []catalog.Match, text string) []catalog.Match {
	return slices.DeleteFunc(slices.Clone(matches), func(m catalog.Match) bool { return !opensWith(m, wait.Opener(text)) })
}

// opensWith says whether a pattern itself spells the word that the text starts with.
func opensWith(m catalog.Match, word string) bool {
	if m.Start > 0 {
		return false
	}
	for _, a := range m.Arguments {
		if a.GetGroup().GetValue() != "" && a.GetGroup().GetStart() == 0 {
			return false
		}
	}
	opening, _, _ := strings.Cut(letterCase.ReplaceAllString(m.GetSource(), "$1"), " ")
	return slices.Contains(catalog.Words(opening), word)
}

// letterCase finds a letter that a regular expression allows in either case, as in [Aa]fter.
var letterCase = regexp.MustCompile(`\[(\pL)\pL\]`)

func bindings(matches []catalog.Match, s sentence) []*recordv1.Binding {
	var bound []*recordv1.Binding
	for _, m := range matches {
		b := m.Binding()
		b.Arguments = m.Arguments
		b.DecimalComma = m.DecimalComma
		if m.Text != s.text || !s.verbatim {
			b.Text = m.Text
		}
		if strings.Contains(m.Text, pattern.Hole) {
			for _, parameter := range m.Compiled.Parameters() {
				b.ArgumentRegexes = append(b.ArgumentRegexes, parameter.Regex)
			}
		}
		bound = append(bound, b)
	}
	return bound
}

// plainSpaces turns the blanks that a reader takes for a space into one, but not
// between double quotes, where they are data.
func plainSpaces(text string) string {
	quoted := false
	return strings.Map(func(r rune) rune {
		quoted = quoted != (r == '"')
		switch {
		case quoted || r == '\n':
			return r
		case r == '\u200B' || r == '\uFEFF':
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
}
