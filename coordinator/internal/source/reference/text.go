package reference

import (
	"errors"
	"slices"
	"strings"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// ErrNoName says that a value would change the meaning of the reference that it is put in.
var ErrNoName = errors.New("a name inside ${…} cannot be empty, or have a brace or a line break")

// Join puts one text, which may have references, in each hole of a plain one. All else stays plain, whatever it comes to spell.
func Join(punched string, values []string) (string, error) {
	plain := make([]string, len(values))
	var references []Reference
	for i, value := range values {
		var own []Reference
		plain[i], own = Punch(value, true)
		references = append(references, own...)
	}
	punched = Fill(punched, plain)
	// A hole that has no value is the character itself.
	references = append(references, make([]Reference, strings.Count(punched, pattern.Hole)-len(references))...)
	written := write(punched, references)
	if again, same := Punch(written, true); again != punched || !slices.Equal(same, references) {
		return "", ErrNoName
	}
	return written, nil
}

// write undoes [Punch].
func write(punched string, references []Reference) string {
	var out strings.Builder
	for i, plain := range strings.Split(punched, pattern.Hole) {
		out.WriteString(escape(plain))
		if i == len(references) {
			break
		}
		if references[i].Source != "" {
			out.WriteString(plain[len(strings.TrimRight(plain, `\`)):])
		}
		out.WriteString(references[i].String())
	}
	return out.String()
}

func escape(plain string) string {
	if !strings.Contains(plain, "${") {
		return plain
	}
	return withFresh.ReplaceAllString(plain, `$1\$0`)
}

// Holes returns the text of a step as it is matched, and what fills each of its holes, as text that may have references.
func Holes(step *recordv1.Step) (punched string, values []string) {
	if step.GetDelegate() != "" {
		return step.GetDelegate(), nil
	}
	if inner := step.GetInner(); inner != nil {
		return inner.GetTemplate(), inner.GetValues()
	}
	punched, references := Punch(step.GetText(), step.GetFresh())
	for _, r := range references {
		values = append(values, r.String())
	}
	return punched, values
}

// Arguments returns those of a step that has one owner, as text that may have references. A {string} has no quotes.
func Arguments(step *recordv1.Step) []string {
	binding := step.GetBindings()[0]
	_, values := Holes(step)
	arguments := make([]string, len(binding.GetArguments()))
	for i, a := range binding.GetArguments() {
		text, _ := pattern.Text(a)
		var own []string
		if holes := strings.Count(text, pattern.Hole); holes > 0 && values != nil {
			own = values[strings.Count(binding.GetText()[:a.GetGroup().GetStart()], pattern.Hole):][:holes]
		}
		// A part of a text that has been joined can be joined again.
		arguments[i], _ = Join(text, own)
	}
	return arguments
}
