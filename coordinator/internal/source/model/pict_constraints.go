package model

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
)

var (
	pictWord   = regexp.MustCompile(`\[(?:\\.|[^\]\\])*\]|"(?:\\.|[^"\\])*"|<>|<=|>=|[\pL\pN_.+-]+|#.*|[^\s\pZ]`)
	pictEscape = regexp.MustCompile(`\\(.)`)
	pictNumber = regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$`)
	// relations has the outcomes of a comparison for which each holds.
	relations = map[string][]int{"=": {0}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
)

// predicate reads one of PICT's constraints. After its first fault it has no words left.
type predicate struct {
	*reader
	words  []word
	line   int
	depth  int
	failed bool
	// skipped says that it names a parameter that the model lacks.
	skipped bool
}

func (r *reader) readPICTConstraints(lines []line) {
	var words []word
	for _, l := range lines {
		for _, text := range pictWord.FindAllString(plain(l.text), -1) {
			if text[0] != '#' {
				words = append(words, word{text, l.number, true})
			}
			if text == ";" && r.terms <= maxTerms {
				r.readPredicate(words)
				words = nil
			}
		}
	}
	if words != nil && r.terms <= maxTerms {
		r.readPredicate(words)
	}
}

func (r *reader) readPredicate(words []word) {
	p := &predicate{reader: r, words: words, line: words[0].line}
	c := &constraint{line: p.line, text: phrase(words), when: solve.And()}
	if len(words) > maxWords {
		p.refuse("the constraint has more than %d words; split it", maxWords)
	}
	if p.take("IF") {
		c.when = p.either()
		p.expect("THEN")
		c.then = p.either()
		if p.take("ELSE") {
			otherwise := p.either()
			c.then = solve.Or(solve.And(c.when, c.then), solve.And(solve.Not(c.when), otherwise))
			// With both branches, the constraint applies to every test.
			c.when = solve.And()
		}
	} else {
		c.then = p.either()
	}
	p.expect(";")
	if !p.failed && !p.skipped {
		r.addConstraint(c)
	}
}

func (p *predicate) refuse(format string, args ...any) *solve.Formula {
	if !p.failed {
		p.fail(p.line, format, args...)
	}
	p.failed = true
	p.words = nil
	return solve.And()
}

func (p *predicate) peek() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[0].text
}

func (p *predicate) next() string {
	text := p.peek()
	if text != "" {
		p.line = p.words[0].line
		p.words = p.words[1:]
	}
	return text
}

func (p *predicate) take(keyword string) bool {
	return strings.EqualFold(p.peek(), keyword) && p.next() != ""
}

func (p *predicate) expect(keyword string) {
	if !p.take(keyword) {
		p.unexpected(`"`+keyword+`"`, p.peek())
	}
}

func (p *predicate) unexpected(expected, found string) *solve.Formula {
	return p.refuse("expected %s, but found %.60s", expected, cmp.Or(found, "the end of the file"))
}

func (p *predicate) either() *solve.Formula {
	parts := []*solve.Formula{p.all()}
	for p.take("OR") {
		parts = append(parts, p.all())
	}
	return solve.Or(parts...)
}

func (p *predicate) all() *solve.Formula {
	parts := []*solve.Formula{p.term()}
	for p.take("AND") {
		parts = append(parts, p.term())
	}
	return solve.And(parts...)
}

func (p *predicate) term() *solve.Formula {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxDepth:
		return p.refuse("the constraint is nested more than %d deep; split it", maxDepth)
	case p.take("NOT"):
		return solve.Not(p.term())
	case p.take("("):
		inner := p.either()
		p.expect(")")
		return inner
	case p.take("IsNegative"):
		return p.negative()
	case p.take("IsPositive"):
		return solve.Not(p.negative())
	}
	column := p.parameter()
	if p.failed {
		return solve.And()
	}
	if p.take("NOT") {
		return solve.Not(p.relation(column))
	}
	return p.relation(column)
}

// negative reads the argument of IsNegative or IsPositive. Without one, they speak of the whole test.
func (p *predicate) negative() *solve.Formula {
	p.expect("(")
	var name []string
	for p.peek() != ")" && p.peek() != ";" && p.peek() != "" {
		name = append(name, p.next())
	}
	p.expect(")")
	if name == nil || p.failed {
		return cmp.Or(p.anyNegative(), solve.Or())
	}
	for column, c := range p.Categories {
		if slices.EqualFunc(pictWord.FindAllString(c.plainName, -1), name, strings.EqualFold) {
			return p.negativeIn(column)
		}
	}
	return p.negativeIn(p.named(strings.Trim(strings.Join(name, " "), "[]")))
}

func (p *predicate) parameter() int {
	text := p.next()
	if len(text) < 2 || text[0] != '[' {
		p.unexpected("a parameter in square brackets", text)
		return 0
	}
	return p.named(strings.TrimFunc(inner(text), blank))
}

func (p *predicate) named(name string) int {
	column := p.column(name)
	if column < 0 && !p.skipped {
		p.remark(p.line, "the constraint is left out: %s", p.noCategory(name))
		p.skipped = true
	}
	return max(column, 0)
}

func inner(text string) string { return pictEscape.ReplaceAllString(text[1:len(text)-1], "$1") }

func (p *predicate) relation(column int) *solve.Formula {
	c := p.Categories[column]
	switch operator := strings.ToUpper(p.next()); {
	case operator == "LIKE":
		wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(p.value(c, false)))
		pattern, err := regexp.Compile("(?is)^" + wildcards + "$")
		if err != nil {
			return p.refuse("the pattern cannot be used: %v", err)
		}
		fits := func(name string) bool { return pattern.MatchString(plain(name)) }
		if !p.failed && !p.skipped && !slices.ContainsFunc(c.Choices, func(choice *Choice) bool { return fits(choice.Value) }) {
			p.remark(p.line, "no value of %s is like this pattern", c.Name)
		}
		return p.where(column, fits)
	case operator == "IN":
		p.expect("{")
		parts := []*solve.Formula{p.compare(column, "=", p.value(c, true))}
		for p.take(",") {
			parts = append(parts, p.compare(column, "=", p.value(c, true)))
		}
		p.expect("}")
		return solve.Or(parts...)
	case relations[operator] == nil:
		return p.unexpected("=, <>, <, <=, >, >=, IN or LIKE", operator)
	case strings.HasPrefix(p.peek(), "["):
		return p.compareColumns(column, operator, p.parameter())
	default:
		return p.compare(column, operator, p.value(c, operator == "=" || operator == "<>"))
	}
}

func (p *predicate) compareColumns(column int, operator string, other int) *solve.Formula {
	a := p.Categories[column]
	b := p.Categories[other]
	if a.numeric() != b.numeric() && !p.skipped {
		return p.refuse("%s and %s cannot be compared: only one of them has numbers", a.Name, b.Name)
	}
	var parts []*solve.Formula
	for value, choice := range b.Choices {
		parts = append(parts, solve.And(p.is(solve.Cell{Column: other, Value: value}), p.compare(column, operator, choice.Value)))
	}
	return solve.Or(parts...)
}

// value reads a string or a number. One that should be among the parameter's is looked for.
func (p *predicate) value(c *Category, among bool) string {
	text := p.next()
	if len(text) > 1 && text[0] == '"' {
		text = inner(text)
	} else if !pictNumber.MatchString(text) {
		p.unexpected("a number, or a value in double quotes", text)
	}
	numeric := c.numeric()
	if among && !p.failed && !p.skipped && !slices.ContainsFunc(c.Choices, func(choice *Choice) bool { return order(numeric, choice.Value, text) == 0 }) {
		p.remark(p.line, "%s", c.noChoice(text))
	}
	return text
}

func (p *predicate) compare(column int, operator, value string) *solve.Formula {
	numeric := p.Categories[column].numeric()
	if numeric && !pictNumber.MatchString(value) && !p.skipped {
		return p.refuse("%s has numbers, and %q is none", p.Categories[column].Name, value)
	}
	return p.where(column, func(name string) bool { return slices.Contains(relations[operator], order(numeric, name, value)) })
}

func (p *predicate) where(column int, holds func(name string) bool) *solve.Formula {
	var chosen []bool
	for _, choice := range p.Categories[column].Choices {
		chosen = append(chosen, holds(choice.Value))
	}
	return solve.In(column, chosen)
}

func (c *Category) numeric() bool {
	return !slices.ContainsFunc(c.Choices, func(choice *Choice) bool { return !pictNumber.MatchString(choice.Value) })
}

func order(numeric bool, a, b string) int {
	if numeric {
		x, _ := strconv.ParseFloat(a, 64)
		if y, err := strconv.ParseFloat(b, 64); err == nil {
			return cmp.Compare(x, y)
		}
	}
	return strings.Compare(strings.ToLower(plain(a)), strings.ToLower(plain(b)))
}
