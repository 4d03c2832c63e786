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
}

type sentence struct {
	text     string
	keyword  stepv1.KeywordType
	language string
	fresh    bool
}

func sentenceOf(step *recordv1.Step) sentence {
	s := sentence{step.GetText(), step.GetKeywordType(), step.GetLanguage(), step.GetFresh()}
	// A step that is bound again keeps the meaning that it was planned with.
	if step.GetBindings() == nil && step.GetAdvice() == nil {
		s.fresh = reference.MentionsFresh(step)
	}
	return s
}

// Bind gives a step its wait and its owners. It fails if the wait is not valid,
// a number can be read in two ways, or a pattern takes too long.
func (p *Planner) Bind(step *recordv1.Step) error {
	if step.GetDelegate() != "" {
		return p.bindDelegate(step)
	}
	s := sentenceOf(step)
	step.Fresh = s.fresh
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
	return nil
}

// bindDelegate matches a sentence that is a team's data, and so has no wait, no references and plain numbers.
func (p *Planner) bindDelegate(step *recordv1.Step) error {
	text := step.GetDelegate()
	matches, err := p.matcher.Match("", text, step.GetKeywordType())
	if err != nil {
		return err
	}
	if startsWithWait(text, step.GetLanguage()) {
		matches = spellingOut(matches, text)
		if len(matches) == 0 {
			return fmt.Errorf("the step was handed on as %q, which starts with a wait. Only a scenario can wait: write the wait in front of its step", text)
		}
	}
	step.Bindings = bindings(matches, sentence{})
	if len(matches) == 0 {
		step.Advice = p.advise(sentence{text: text, keyword: step.GetKeywordType()})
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
	punched, _ := reference.Punch(s.text, s.fresh)
	clean := plainSpaces(punched)
	r, err := p.readText(clean, s)
	if err != nil || len(r.bindings) > 0 {
		return r, err
	}
	if clean != punched {
		if typed, err := p.readText(punched, s); err == nil && len(typed.bindings) > 0 {
			return typed, nil
		}
	}
	rest := clean[len(r.wait.GetText()):]
	r.advice = p.advise(sentence{rest, s.keyword, s.language, s.fresh})
	if within := trailingWithin(rest, s.language); within != "" {
		r.advice.Hints = append(r.advice.Hints, fmt.Sprintf("A wait stands before its step. Move %q to the front.", within))
	}
	return r, nil
}

func (p *Planner) readText(text string, s sentence) (reading, error) {
	whole, err := p.matcher.Match(s.language, text, s.keyword)
	if err != nil {
		return reading{}, err
	}
	w, rest, waitErr := wait.Split(text, s.language)
	if waitErr != nil {
		own := spellingOut(whole, text)
		if len(own) == 0 {
			return reading{}, waitErr
		}
		return newReading(nil, own, s)
	}
	if w == nil {
		return newReading(nil, whole, s)
	}
	waited, err := p.matcher.Match(s.language, rest, s.keyword)
	if err != nil {
		return reading{}, err
	}
	if startsWithWait(rest, s.language) {
		waited = spellingOut(waited, rest)
	}
	whole, err = notFitting(whole, rest, s.language)
	if err != nil {
		return reading{}, err
	}
	own := spellingOut(whole, text)
	switch {
	case len(waited) == 0 && len(own) == 0:
		return reading{wait: w}, nil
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
	return reading{wait: w, bindings: bindings(matches, s)}, nil
}

// startsWithWait is true also for a wait that cannot be kept.
func startsWithWait(text, language string) bool {
	w, _, err := wait.Split(text, language)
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
		if m.Text != s.text {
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
