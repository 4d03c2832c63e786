package extract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/named"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

// Parameter is a value that both the sentence and the steps have.
type Parameter struct {
	// Value is as it is written, without its quotes. Type is empty for any text.
	Name, Type, Value string

	// at is its place in the sentence, with its quotes.
	at span
}

type span struct{ start, end int }

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

var (
	// dataInSentence finds what is a value wherever it stands: a text in quotes, or a number.
	dataInSentence = regexp.MustCompile(`"([^"]+)"|(-?\d+(?:[.,]\d+)*)`)
	integer        = regexp.MustCompile(`^-?\d+$`)
	fraction       = regexp.MustCompile(`^-?\d+(?:[.,]\d+)*$`)
	namedParameter = regexp.MustCompile(`(?:^|[^$])\{[\pL\pN :_.-]*\}`)
	unit           = regexp.MustCompile(`^ (\pL{4,})`)
	letters        = regexp.MustCompile(`\pL[\pL\pN]*`)
)

// cleanSentence takes off a keyword, and blanks that a heading cannot have.
func (p *passage) cleanSentence(typed string) (string, error) {
	sentence := withoutKeyword(strings.Join(strings.Fields(typed), " "), p.document.Language())
	colon := strings.HasSuffix(sentence, ":")
	switch marks := p.marks(); {
	case sentence == "":
		return "", errors.New("write the sentence that is to take the place of the lines")
	case namedParameter.MatchString(sentence):
		return "", errors.New(`write the sentence with its values, as in "Noor has 80 euros". Those that the lines have too become parameters`)
	case colon && marks == nil:
		return "", errors.New("leave out the colon at the end: tables and doc strings move into the composite step")
	case !colon && marks != nil:
		return "", fmt.Errorf("the lines pass on %s, so end the sentence with a colon", marks[0])
	}
	return sentence, nil
}

// parameters returns them in the order of the sentence.
func (p *passage) parameters(sentence string, names map[string]string) ([]*Parameter, error) {
	types := p.values(sentence)
	var found []*Parameter
	// A value inside a longer one is part of that.
	for _, value := range slices.SortedFunc(maps.Keys(types), longestFirst) {
		places := slices.DeleteFunc(occurrences(sentence, value), func(at span) bool {
			return slices.ContainsFunc(found, func(other *Parameter) bool { return other.at.overlaps(at) })
		})
		_, needed := p.placeholders[value]
		_, references := reference.Punch(value, true)
		switch has := p.has(value); {
		case !has && len(places) > 0 && (needed || references != nil):
			return nil, fmt.Errorf("the lines do not have %s, so leave it out of the sentence", value)
		case !has:
		case len(places) > 1:
			return nil, fmt.Errorf("the sentence has the value %s twice. Write it once", value)
		case len(places) == 1:
			found = append(found, newParameter(sentence, value, types[value], places[0]))
		case needed:
			return nil, fmt.Errorf("the lines use %s, so the sentence needs %[1]s too", value)
		}
	}
	slices.SortFunc(found, func(a, b *Parameter) int { return a.at.start - b.at.start })
	return found, p.name(found, sentence, names)
}

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func newParameter(sentence, value, kind string, at span) *Parameter {
	if strings.HasSuffix(sentence[:at.start], `"`) && strings.HasPrefix(sentence[at.end:], `"`) {
		return &Parameter{Type: "string", Value: value, at: span{at.start - 1, at.end + 1}}
	}
	if kind == "string" {
		kind = ""
	}
	return &Parameter{Type: kind, Value: value, at: at}
}

// values returns the type of each text that may be a value.
func (p *passage) values(sentence string) map[string]string {
	types := map[string]string{}
	for _, found := range dataInSentence.FindAllStringSubmatch(sentence, -1) {
		value := found[1] + found[2]
		types[value] = typeOf(value)
	}
	_, references := reference.Punch(sentence, true)
	for _, r := range references {
		types[r.String()] = "word"
	}
	for _, step := range p.bound {
		for i, value := range reference.Arguments(step) {
			types[value] = typeOf(value)
			if kind := plan.Owner(step).GetArguments()[i].GetParameterType(); kind != "" && kind != "string" && pattern.IsBuiltIn(kind) {
				types[value] = kind
			}
		}
	}
	maps.Copy(types, p.placeholders)
	delete(types, "")
	// A value that the sentence lacks need not be looked for in the steps.
	maps.DeleteFunc(types, func(value, _ string) bool {
		_, placeholder := p.placeholders[value]
		return !placeholder && !strings.Contains(sentence, value)
	})
	return types
}

// typeOf returns the narrowest type that some values have.
func typeOf(values ...string) string {
	all := func(fits func(string) bool) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return !fits(value) })
	}
	switch {
	case all(integer.MatchString):
		return "int"
	case all(fraction.MatchString):
		return "float"
	case all(func(value string) bool { return value != "" && !strings.ContainsFunc(value, unicode.IsSpace) }):
		return "word"
	}
	return ""
}

// exampleTypes returns the type of each column of the examples that a step gets. A step of a background gets none.
func exampleTypes(scenarios []*gherkin.Scenario, step *messages.Step) map[string]string {
	columns := map[string][]string{}
	for _, s := range scenarios {
		if s.Row == nil || !slices.Contains(s.Definition.Steps, step) {
			continue
		}
		for i, heading := range s.Examples.TableHeader.Cells {
			placeholder := "<" + heading.Value + ">"
			columns[placeholder] = append(columns[placeholder], s.Row.Cells[i].Value)
		}
	}
	types := map[string]string{}
	for placeholder, values := range columns {
		types[placeholder] = typeOf(values...)
	}
	return types
}

// occurrences returns the places where a value stands, and is no part of a word or a number.
func occurrences(text, value string) []span {
	var places []span
	for from := 0; ; {
		i := strings.Index(text[from:], value)
		if i < 0 {
			return places
		}
		at := span{from + i, from + i + len(value)}
		from = at.end
		if !joined(text[:at.start], text[at.start:]) && !joined(text[:at.end], text[at.end:]) {
			places = append(places, at)
		}
	}
}

// joined says whether a word or a number goes on from one text into the next.
func joined(left, right string) bool {
	a, _ := utf8.DecodeLastRuneInString(left)
	b, _ := utf8.DecodeRuneInString(right)
	inWord := func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }
	if inWord(a) && inWord(b) {
		return true
	}
	around := left[max(len(left)-2, 0):] + right[:min(len(right), 2)]
	return insideNumber.MatchString(around)
}

var insideNumber = regexp.MustCompile(`\d[.,:]\d`)

// name gives each parameter the name that was chosen for it, or else one that nothing in the passage has.
func (p *passage) name(parameters []*Parameter, sentence string, chosen map[string]string) error {
	written := strings.Join(p.lines[p.first-1:p.last], "\n")
	taken := func(name string) bool {
		_, placeholder := p.placeholders["<"+name+">"]
		plain := !placeholder && strings.Contains(written, "<"+name+">")
		return plain || pattern.IsBuiltIn(name) || slices.ContainsFunc(parameters, func(other *Parameter) bool { return other.Name == name })
	}
	for _, parameter := range parameters {
		name := strings.TrimSpace(chosen[parameter.Value])
		if name != "" && !named.IsName(name) {
			return fmt.Errorf("the name %.50q must start with a letter, and have only letters, digits, spaces and _ . -", name)
		}
		if name != "" && taken(name) {
			return fmt.Errorf("the name %s is taken. Choose another", name)
		}
		parameter.Name = name
	}
	for _, parameter := range parameters {
		if parameter.Name != "" {
			continue
		}
		stem := p.suggestName(parameter, sentence)
		name := stem
		for n := 2; taken(name); n++ {
			name = fmt.Sprint(stem, n)
		}
		parameter.Name = name
	}
	return nil
}

func (p *passage) suggestName(parameter *Parameter, sentence string) string {
	_, placeholder := p.placeholders[parameter.Value]
	if name := strings.Trim(parameter.Value, "<>"); placeholder && named.IsName(name) {
		return name
	}
	if words := letters.FindAllString(parameter.Value, -1); strings.HasPrefix(parameter.Value, "${") && len(words) > 1 && words[0] != "new" {
		return words[len(words)-1]
	}
	switch parameter.Type {
	case "word":
		return "name"
	case "string", "":
		return "text"
	}
	// A word that follows the number in the sentence and in a step is its unit.
	found := unit.FindStringSubmatch(sentence[parameter.at.end:])
	if found != nil && slices.ContainsFunc(p.steps, func(s *messages.Step) bool { return strings.Contains(s.Text, parameter.Value+found[0]) }) {
		return found[1]
	}
	return "number"
}
