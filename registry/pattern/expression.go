package pattern

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type nodeKind int

const (
	textNode nodeKind = iota
	spaceNode
	slashNode
	parameterNode
	optionalNode
	alternationNode
	alternativeNode
)

// node is a part of a Cucumber Expression. Its bounds count runes.
type node struct {
	kind       nodeKind
	start, end int
	text       string
	children   []node
}

// SyntaxError is a fault in a Cucumber Expression. Its text has the form that
// Cucumber's test data prescribes for every implementation.
type SyntaxError struct {
	// UndefinedType names the parameter type, if the fault is that nobody declared it.
	UndefinedType string

	source        string
	start, end    int
	problem, hint string
}

func (e *SyntaxError) Error() string {
	pointer := strings.Repeat(" ", e.start) + "^"
	if width := e.end - e.start; width > 1 {
		pointer += strings.Repeat("-", width-2) + "^"
	}
	return fmt.Sprintf("This Cucumber Expression has a problem at column %d:\n\n%s\n%s\n%s.\n%s",
		e.start+1, e.source, pointer, e.problem, e.hint)
}

const reserved = `{}()\/`

type parser struct {
	source []rune
	at     int
}

func (p *parser) fault(start, end int, problem, hint string) *SyntaxError {
	return &SyntaxError{source: string(p.source), start: start, end: end, problem: problem, hint: hint}
}

func (p *parser) done() bool { return p.at == len(p.source) }

// expression parses the whole source.
func (p *parser) expression() ([]node, error) {
	var nodes []node
	for !p.done() {
		n, err := p.node()
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return foldAlternations(nodes), nil
}

func (p *parser) node() (node, error) {
	start := p.at
	switch r := p.source[p.at]; {
	case r == '{':
		return p.parameter()
	case r == '(':
		return p.optional()
	case r == '/':
		p.at++
		return node{kind: slashNode, start: start, end: p.at}, nil
	case r == ')' || r == '}':
		p.at++
		return node{kind: textNode, start: start, end: p.at, text: string(r)}, nil
	case unicode.IsSpace(r):
		p.at++
		return node{kind: spaceNode, start: start, end: p.at, text: string(r)}, nil
	}
	return p.text()
}

func (p *parser) text() (node, error) {
	start := p.at
	var text strings.Builder
	for ; !p.done(); p.at++ {
		if p.source[p.at] == '\\' {
			if err := p.escape(); err != nil {
				return node{}, err
			}
		} else if special(p.source[p.at]) {
			break
		}
		text.WriteRune(p.source[p.at])
	}
	return node{kind: textNode, start: start, end: p.at, text: text.String()}, nil
}

func special(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(reserved, r) }

// escape steps from a backslash to the rune that it protects.
func (p *parser) escape() error {
	p.at++
	if p.done() {
		return p.fault(p.at-1, p.at, "The end of line can not be escaped", `You can use '\\' to escape the '\'`)
	}
	if !special(p.source[p.at]) {
		return p.fault(p.at, p.at+1, `Only the characters '{', '}', '(', ')', '\', '/' and whitespace can be escaped`,
			`If you did mean to use an '\' you can use '\\' to escape it`)
	}
	return nil
}

func (p *parser) parameter() (node, error) {
	start := p.at
	var name strings.Builder
	for p.at++; !p.done() && p.source[p.at] != '}'; {
		if strings.ContainsRune("{()/", p.source[p.at]) {
			return node{}, p.fault(p.at, p.at+1, `Parameter names may not contain '{', '}', '(', ')', '\' or '/'`,
				"Did you mean to use a regular expression?")
		}
		part, err := p.node()
		if err != nil {
			return node{}, err
		}
		name.WriteString(part.text)
	}
	if p.done() {
		return node{}, p.fault(start, start+1, "The '{' does not have a matching '}'",
			`If you did not intend to use a parameter you can use '\{' to escape the a parameter`)
	}
	p.at++
	return node{kind: parameterNode, start: start, end: p.at, text: name.String()}, nil
}

func (p *parser) optional() (node, error) {
	n := node{kind: optionalNode, start: p.at}
	for p.at++; !p.done() && p.source[p.at] != ')'; {
		child, err := p.node()
		if err != nil {
			return node{}, err
		}
		if child.kind == slashNode {
			return node{}, p.fault(child.start, child.end, "An alternation can not be used inside an optional",
				`If you did not mean to use an alternation you can use '\/' to escape the '/'. `+
					"Otherwise rephrase your expression or consider using a regular expression instead.")
		}
		n.children = append(n.children, child)
	}
	if p.done() {
		return node{}, p.fault(n.start, n.start+1, "The '(' does not have a matching ')'",
			`If you did not intend to use optional text you can use '\(' to escape the optional text`)
	}
	p.at++
	n.end = p.at
	return n, nil
}

// foldAlternations turns each stretch between spaces and parameters that holds a
// slash into one alternation.
func foldAlternations(nodes []node) []node {
	var folded []node
	for len(nodes) > 0 {
		length := slices.IndexFunc(nodes, func(n node) bool { return n.kind == spaceNode || n.kind == parameterNode })
		if length < 0 {
			length = len(nodes)
		}
		stretch := nodes[:max(length, 1)]
		if slices.ContainsFunc(stretch, func(n node) bool { return n.kind == slashNode }) {
			folded = append(folded, alternation(stretch))
		} else {
			folded = append(folded, stretch...)
		}
		nodes = nodes[len(stretch):]
	}
	return folded
}

func alternation(stretch []node) node {
	whole := node{kind: alternationNode}
	current := node{kind: alternativeNode, start: stretch[0].start, end: stretch[0].start}
	for _, n := range stretch {
		if n.kind == slashNode {
			whole.children = append(whole.children, current)
			current = node{kind: alternativeNode, start: n.end, end: n.end}
			continue
		}
		current.children = append(current.children, n)
		current.end = n.end
	}
	whole.children = append(whole.children, current)
	return whole
}
