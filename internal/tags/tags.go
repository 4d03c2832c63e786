// Package tags parses and evaluates Cucumber's tag expressions. It does no I/O.
package tags

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// MaxLength is the most bytes that an expression may have.
const MaxLength = 8192

// Expression selects by tags. The nil expression selects everything.
type Expression struct {
	// operator is "and", "or", "not", or empty for a tag.
	operator    string
	tag         string
	left, right *Expression
}

// Matches says whether something with these tags is selected.
func (e *Expression) Matches(tags []string) bool {
	if e == nil {
		return true
	}
	switch e.operator {
	case "and":
		return e.left.Matches(tags) && e.right.Matches(tags)
	case "or":
		return e.left.Matches(tags) || e.right.Matches(tags)
	case "not":
		return !e.left.Matches(tags)
	default:
		return slices.Contains(tags, e.tag)
	}
}

// MatchesDespite is [Expression.Matches], but that it holds neither the presence nor the absence of an excused tag against anything.
func (e *Expression) MatchesDespite(tags []string, excused func(tag string) bool) bool {
	return e == nil || e.mayBe(true, tags, excused)
}

func (e *Expression) mayBe(result bool, tags []string, excused func(string) bool) bool {
	switch {
	case e.operator == "":
		return excused(e.tag) || slices.Contains(tags, e.tag) == result
	case e.operator == "not":
		return e.left.mayBe(!result, tags, excused)
	case (e.operator == "and") == result:
		return e.left.mayBe(result, tags, excused) && e.right.mayBe(result, tags, excused)
	}
	return e.left.mayBe(result, tags, excused) || e.right.mayBe(result, tags, excused)
}

// Wishes returns the tags that the expression asks for, and those that it asks to be absent.
func (e *Expression) Wishes() (wanted, unwanted []string) {
	switch {
	case e == nil:
		return nil, nil
	case e.operator == "":
		return []string{e.tag}, nil
	case e.operator == "not":
		unwanted, wanted = e.left.Wishes()
		return wanted, unwanted
	}
	wanted, unwanted = e.left.Wishes()
	moreWanted, moreUnwanted := e.right.Wishes()
	return append(wanted, moreWanted...), append(unwanted, moreUnwanted...)
}

// Tags returns the tags that the expression mentions.
func (e *Expression) Tags() []string {
	switch {
	case e == nil:
		return nil
	case e.operator == "":
		return []string{e.tag}
	}
	return append(e.left.Tags(), e.right.Tags()...)
}

func separator(r rune) bool { return r == '(' || r == ')' || unicode.IsSpace(r) }

func escape(tag string) string {
	var out strings.Builder
	for _, r := range tag {
		if separator(r) || r == '\\' {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// String writes the expression with all of its parentheses.
func (e *Expression) String() string {
	switch {
	case e == nil:
		return ""
	case e.operator == "":
		return escape(e.tag)
	case e.right != nil:
		return fmt.Sprintf("( %v %s %v )", e.left, e.operator, e.right)
	case e.left.right != nil:
		return fmt.Sprintf("not %v", e.left)
	default:
		return fmt.Sprintf("not ( %v )", e.left)
	}
}

// SyntaxError is a fault in a tag expression. Its text has the form that
// Cucumber's test data prescribes for every implementation.
type SyntaxError struct{ source, problem string }

func (e *SyntaxError) Error() string {
	return `Tag expression "` + e.source + `" could not be parsed because of syntax error: ` + e.problem + "."
}

// Parse parses an expression. A blank one gives nil.
func Parse(source string) (*Expression, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the tag expression has %d bytes; the limit is %d", len(source), MaxLength)
	}
	p := &parser{source: source}
	if err := p.scan(); err != nil || len(p.tokens) == 0 {
		return nil, err
	}
	e, err := p.or()
	switch {
	case err != nil:
		return nil, err
	case p.take(")"):
		return nil, p.fault("Unmatched )")
	case len(p.tokens) > 0:
		return nil, p.fault("Expected operator")
	}
	return e, nil
}

type token struct {
	text string
	// escaped text is a tag, whatever it spells.
	escaped bool
}

type parser struct {
	source string
	tokens []token
}

func (p *parser) fault(problem string) error { return &SyntaxError{p.source, problem} }

func (p *parser) scan() error {
	var word token
	flush := func() {
		if word.text != "" {
			p.tokens = append(p.tokens, word)
		}
		word = token{}
	}
	escaping := false
	for _, r := range p.source {
		switch {
		case escaping && !separator(r) && r != '\\':
			return p.fault(`Illegal escape before "` + string(r) + `"`)
		case escaping:
			word = token{word.text + string(r), true}
			escaping = false
		case r == '\\':
			escaping = true
		case separator(r):
			flush()
			word.text = strings.TrimSpace(string(r))
			flush()
		default:
			word.text += string(r)
		}
	}
	if escaping {
		return p.fault("Illegal escape at the end")
	}
	flush()
	return nil
}

func (p *parser) take(symbol string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != (token{text: symbol}) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) or() (*Expression, error)  { return p.chain("or", p.and) }
func (p *parser) and() (*Expression, error) { return p.chain("and", p.operand) }

func (p *parser) chain(operator string, next func() (*Expression, error)) (*Expression, error) {
	e, err := next()
	if err != nil {
		return e, err
	}
	for p.take(operator) {
		e = &Expression{operator: operator, left: e}
		e.right, err = next()
		if err != nil {
			return e, err
		}
	}
	return e, nil
}

func (p *parser) operand() (*Expression, error) {
	switch {
	case p.take("not"):
		e, err := p.operand()
		return &Expression{operator: "not", left: e}, err
	case p.take("("):
		return p.parenthesised()
	case len(p.tokens) == 0 || p.take("and") || p.take("or") || p.take(")"):
		return nil, p.fault("Expected operand")
	}
	e := &Expression{tag: p.tokens[0].text}
	p.tokens = p.tokens[1:]
	return e, nil
}

func (p *parser) parenthesised() (*Expression, error) {
	e, err := p.or()
	switch {
	case err != nil || p.take(")"):
		return e, err
	case len(p.tokens) == 0:
		return nil, p.fault("Unmatched (")
	default:
		return nil, p.fault("Expected operator")
	}
}
