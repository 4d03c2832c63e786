package snippet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

const maxDrafts = 8

// kind is that of a parameter. Its value is the name in a Cucumber Expression.
type kind string

const (
	quoted   kind = "string"
	whole    kind = "int"
	fraction kind = "float"
	// word is for digits that are no number, or one that some language would round.
	word     kind = "word"
	anything kind = ""
)

// parameter is a value in a step, with the text before it.
type parameter struct {
	before  string
	kind    kind
	written string
}

// draft is a pattern in no runner's syntax yet.
type draft struct {
	step       *recordv1.Step
	parameters []parameter
	// rest is the text after the last parameter.
	rest string
}

var value = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+(?:[.,]\d+)*|` + pattern.Hole)

// draftsOf returns the likeliest first.
func draftsOf(step *recordv1.Step) []draft {
	text := plan.Sentence(step)
	drafts := []draft{{step: step}}
	copied := 0
	for from := 0; ; {
		at := value.FindStringIndex(text[from:])
		if at == nil {
			break
		}
		start := from + at[0]
		from += at[1]
		written := text[start:from]
		if written == pattern.Hole || standsAlone(text[:start], text[from:]) {
			drafts = extend(drafts, text[copied:start], written, kindsOf(written, step.GetLanguage()))
			copied = from
		} else if strings.ContainsRune(`"'-`, rune(written[0])) {
			// That is an apostrophe or a hyphen, and a value may follow it.
			from = start + 1
		}
	}
	for i := range drafts {
		drafts[i].rest = text[copied:]
	}
	return drafts
}

func standsAlone(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return !inWord(last) && !inWord(first)
}

func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}

// maxDigits is what a number of JavaScript always holds.
const maxDigits = 15

func kindsOf(written, language string) []kind {
	separators := strings.Count(written, ".") + strings.Count(written, ",")
	switch {
	case written == pattern.Hole:
		return []kind{anything}
	case written[0] == '"' || written[0] == '\'':
		return []kind{quoted}
	case separators == 0 && len(written) <= maxDigits:
		return []kind{whole, fraction}
	case number.HasDecimalComma(language) && number.Find(written) != nil:
		if strings.Contains(written, ",") {
			return []kind{fraction}
		}
		return []kind{word}
	case separators == 1 && strings.Contains(written, "."):
		return []kind{fraction}
	}
	return []kind{word}
}

func extend(drafts []draft, before, written string, kinds []kind) []draft {
	var longer []draft
	for _, d := range drafts {
		for _, k := range kinds {
			longer = append(longer, draft{step: d.step, parameters: append(slices.Clip(d.parameters), parameter{before, k, written})})
		}
	}
	return longer[:min(len(longer), maxDrafts)]
}

// withCommasAsText is for patterns that are no Cucumber Expressions. Only those get a decimal comma read as a number.
func (d draft) withCommasAsText() draft {
	d.parameters = slices.Clone(d.parameters)
	for i, p := range d.parameters {
		if p.kind == fraction && strings.Contains(p.written, ",") {
			d.parameters[i].kind = word
		}
	}
	return d
}

// pattern writes the text and the parameters, each in a runner's way.
func (d draft) pattern(escape func(string) string, write func(p parameter, name string) string) string {
	var out strings.Builder
	for i, p := range d.parameters {
		out.WriteString(escape(p.before) + write(p, argumentName(i)))
	}
	return out.String() + escape(d.rest)
}

var escapeExpression = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `{`, `\{`, `/`, `\/`).Replace

func (d draft) expression() string {
	return d.pattern(escapeExpression, func(p parameter, _ string) string { return "{" + string(p.kind) + "}" })
}

func argumentName(position int) string { return fmt.Sprint("arg", position+1) }

// arguments declares one for each parameter, and those for the step's table and doc string.
func (d draft) arguments(declare func(p parameter, name string) string, table, docString string) []string {
	var arguments []string
	for i, p := range d.parameters {
		arguments = append(arguments, declare(p, argumentName(i)))
	}
	if d.step.GetTable() != nil && table != "" {
		arguments = append(arguments, table)
	}
	if d.step.GetDocString() != nil && docString != "" {
		arguments = append(arguments, docString)
	}
	return arguments
}

func (d draft) repeatable() bool { return plan.Within(d.step) != nil }

// keyword is in English, whatever the scenario's language.
func (d draft) keyword() string {
	switch d.step.GetKeywordType() {
	case stepv1.KeywordType_KEYWORD_TYPE_WHEN:
		return "When"
	case stepv1.KeywordType_KEYWORD_TYPE_THEN:
		return "Then"
	default:
		return "Given"
	}
}

// functionName starts with the keyword, so it is no reserved word.
func (d draft) functionName() string {
	text := d.pattern(strings.ToLower, func(_ parameter, name string) string { return " " + name + " " })
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(append([]string{strings.ToLower(d.keyword())}, words...), "_")
}

// fitsInt says whether a whole number fits Java's int.
func (p parameter) fitsInt() bool {
	_, err := strconv.ParseInt(p.written, 10, 32)
	return err == nil
}
