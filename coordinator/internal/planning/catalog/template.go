package catalog

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// template returns a sentence for an author to start from, with {braces} where values go.
func (e *Entry) template() string {
	if e.Composite != nil {
		return expressionTemplate(e.Composite.Template())
	}
	if e.GetKind() != stepv1.PatternKind_PATTERN_KIND_REGULAR_EXPRESSION {
		return expressionTemplate(e.GetSource())
	}
	if tree, err := syntax.Parse(e.GetSource(), syntax.Perl); err == nil {
		return regexTemplate(tree)
	}
	if e.GetExamples() != nil {
		return e.GetExamples()[0]
	}
	return strings.Trim(e.GetSource(), "^$")
}

// expressionPart finds an escape, an optional, the alternatives after the first, and a parameter.
var expressionPart = regexp.MustCompile(`\\.|\((?:\\.|[^)])*\)|/(?:\\.|\([^)]*\)|[^\s{])*|\{[^}]*\}`)

func expressionTemplate(source string) string {
	return expressionPart.ReplaceAllStringFunc(source, func(part string) string {
		switch {
		case part == "{string}":
			return `"{text}"`
		case part == "{}":
			return "{value}"
		case part[0] == '\\':
			return part[1:]
		case part == "(s)":
			return "s"
		case part[0] == '{':
			return part
		}
		return ""
	})
}

func regexTemplate(r *syntax.Regexp) string {
	switch r.Op {
	case syntax.OpLiteral:
		if r.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(r.Rune))
		}
		return string(r.Rune)
	case syntax.OpCapture:
		if r.Name != "" {
			return "{" + r.Name + "}"
		}
		if words := wordsOf(r.Sub[0]); words != nil {
			return "{" + strings.Join(words, " or ") + "}"
		}
		if inner := r.Sub[0].String(); strings.Contains(inner, "[0-9]") {
			return "{number}"
		}
		return "{value}"
	case syntax.OpConcat:
		var out strings.Builder
		for _, part := range r.Sub {
			out.WriteString(regexTemplate(part))
		}
		return out.String()
	case syntax.OpAlternate, syntax.OpPlus:
		return regexTemplate(r.Sub[0])
	case syntax.OpQuest:
		if plural := regexTemplate(r.Sub[0]); plural == "s" {
			return plural
		}
	case syntax.OpRepeat:
		return strings.Repeat(regexTemplate(r.Sub[0]), r.Min)
	case syntax.OpCharClass:
		for i := 0; i < len(r.Rune); i += 2 {
			if r.Rune[i+1] >= ' ' {
				return string(max(r.Rune[i], ' '))
			}
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	}
	return ""
}

// wordsOf returns the few words that an expression is a choice of, or nil.
func wordsOf(r *syntax.Regexp) []string {
	words := strings.Split(r.String(), "|")
	if len(words) > 5 || slices.ContainsFunc(words, func(word string) bool { return !plainWords.MatchString(word) }) {
		return nil
	}
	return words
}

var plainWords = regexp.MustCompile(`^[\pL ]+$`)
