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
	text    string
	keyword stepv1.KeywordType
	fresh   bool
}

// Bind gives a step its wait and its owners. It fails if the wait is not valid, or a pattern takes too long.
func (p *Planner) Bind(step *recordv1.Step) error {
	if step.GetDelegate() != "" {
		return p.bindDelegate(step)
	}
	// A step that is bound again keeps the meaning that it was planned with.
	if step.GetBindings() == nil && step.GetAdvice() == nil {
		step.Fresh = reference.MentionsFresh(step)
	}
	s := sentence{step.GetText(), step.GetKeywordType(), step.GetFresh()}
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

// bindDelegate matches a sentence that is a team's data, and so has no wait and no references.
func (p *Planner) bindDelegate(step *recordv1.Step) error {
	text := step.GetDelegate()
	matches, err := p.matcher.Match(text, step.GetKeywordType())
	if err != nil {
		return err
	}
	if w, _, waitErr := wait.Split(text); w != nil || waitErr != nil {
		matches = slices.DeleteFunc(matches, func(m catalog.Match) bool { return !opensWith(m, wait.Opener(text)) })
		if len(matches) == 0 {
			return fmt.Errorf("the step was handed on as %q, which starts with a wait. Only a scenario can wait: write the wait in front of its step", text)
		}
	}
	step.Bindings = bindings(matches, text, sentence{})
	if len(matches) == 0 {
		step.Advice = p.advise(text, step.GetKeywordType())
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
	r.advice = p.advise(clean[len(r.wait.GetText()):], s.keyword)
	return r, nil
}

func (p *Planner) readText(text string, s sentence) (reading, error) {
	w, rest, waitErr := wait.Split(text)
	whole, err := p.matcher.Match(text, s.keyword)
	if err != nil || w == nil && waitErr == nil {
		return reading{bindings: bindings(whole, text, s)}, err
	}
	opener := wait.Opener(text)
	whole = slices.DeleteFunc(whole, func(m catalog.Match) bool { return !opensWith(m, opener) })
	ordinary := bindings(whole, text, s)
	if waitErr != nil && len(ordinary) > 0 {
		return reading{bindings: ordinary}, nil
	}
	if waitErr != nil {
		return reading{}, waitErr
	}
	waited, err := p.matcher.Match(rest, s.keyword)
	// An unanchored pattern finds itself in both readings, and is no rival to itself.
	waited = slices.DeleteFunc(waited, func(m catalog.Match) bool {
		return slices.ContainsFunc(whole, func(other catalog.Match) bool { return other.Entry == m.Entry })
	})
	if len(ordinary) > 0 && len(waited) == 0 {
		return reading{bindings: ordinary}, err
	}
	return reading{wait: w, bindings: append(ordinary, bindings(waited, rest, s)...)}, err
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

func bindings(matches []catalog.Match, text string, s sentence) []*recordv1.Binding {
	var bound []*recordv1.Binding
	for _, m := range matches {
		b := m.Binding()
		b.Arguments = m.Arguments
		if text != s.text {
			b.Text = text
		}
		if strings.Contains(text, pattern.Hole) {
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
