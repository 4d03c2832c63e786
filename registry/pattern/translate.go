package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Types maps the names of a team's own parameter types to their regular expressions.
type Types map[string][]string

var (
	integer = []string{`-?\d+`, `\d+`}
	decimal = []string{`[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?`}

	builtIn = Types{
		"int": integer, "byte": integer, "short": integer, "long": integer, "biginteger": integer,
		"float": decimal, "double": decimal, "bigdecimal": decimal,
		"word":   {`[^\s]+`},
		"string": {`"([^"\\]*(\\.[^"\\]*)*)"|'([^'\\]*(\\.[^'\\]*)*)'`},
		"":       {`.*`},
	}
)

// IsBuiltIn says whether every team has a parameter type of this name.
func IsBuiltIn(name string) bool { return builtIn[name] != nil }

// CheckType reports why a team cannot declare this parameter type.
func CheckType(name string, expressions []string) error {
	if IsBuiltIn(name) {
		return fmt.Errorf("parameter type {%s} is built in; choose another name", name)
	}
	if strings.ContainsAny(name, reserved) {
		return fmt.Errorf("the name of parameter type {%s} may not contain any of %s", name, reserved)
	}
	if len(expressions) == 0 {
		return fmt.Errorf("parameter type {%s} has no regular expression", name)
	}
	for _, source := range expressions {
		if _, err := Regexp(source); err != nil {
			return fmt.Errorf("parameter type {%s}: %w", name, err)
		}
	}
	return nil
}

// translator writes a Cucumber Expression as a regular expression.
type translator struct {
	parser
	types      Types
	out        strings.Builder
	parameters []string
	// literals holds the stretches of text that every match contains.
	literals []string
}

func (t *translator) translate() error {
	nodes, err := t.expression()
	if err != nil {
		return err
	}
	t.out.WriteByte('^')
	var literal strings.Builder
	for _, n := range nodes {
		if err := t.write(n); err != nil {
			return err
		}
		if n.kind == textNode || n.kind == spaceNode {
			literal.WriteString(n.text)
		} else {
			t.literals = append(t.literals, literal.String())
			literal.Reset()
		}
	}
	t.literals = append(t.literals, literal.String())
	t.out.WriteByte('$')
	return nil
}

func (t *translator) write(n node) error {
	switch n.kind {
	case parameterNode:
		return t.writeParameter(n)
	case optionalNode:
		if err := t.checkOptional(n); err != nil {
			return err
		}
		return t.writeAll("(?:", n.children, "", ")?")
	case alternationNode:
		return t.writeAll("(?:", n.children, "|", ")")
	case alternativeNode:
		if err := t.checkAlternative(n); err != nil {
			return err
		}
		return t.writeAll("", n.children, "", "")
	default:
		t.out.WriteString(regexp.QuoteMeta(n.text))
		return nil
	}
}

func (t *translator) writeAll(before string, nodes []node, between, after string) error {
	t.out.WriteString(before)
	for i, n := range nodes {
		if i > 0 {
			t.out.WriteString(between)
		}
		if err := t.write(n); err != nil {
			return err
		}
	}
	t.out.WriteString(after)
	return nil
}

func (t *translator) writeParameter(n node) error {
	expressions, ok := t.types[n.text]
	if !ok {
		expressions, ok = builtIn[n.text]
	}
	if !ok {
		err := t.fault(n.start, n.end, fmt.Sprintf("Undefined parameter type '%s'", n.text),
			fmt.Sprintf("Please register a ParameterType for '%s'", n.text))
		err.UndefinedType = n.text
		return err
	}
	t.parameters = append(t.parameters, n.text)
	if len(expressions) == 1 {
		t.out.WriteString("(" + expressions[0] + ")")
	} else {
		t.out.WriteString("((?:" + strings.Join(expressions, ")|(?:") + "))")
	}
	return nil
}

const optionalHint = `If you did not mean to use an optional you can use '\(' to escape the '('`

func (t *translator) checkOptional(n node) error {
	for _, child := range n.children {
		if child.kind == parameterNode {
			return t.fault(child.start, child.end, "An optional may not contain a parameter type",
				`If you did not mean to use an parameter type you can use '\{' to escape the '{'`)
		}
		if child.kind == optionalNode {
			return t.fault(child.start, child.end, "An optional may not contain an other optional",
				`If you did not mean to use an optional type you can use '\(' to escape the '('. `+
					"For more complicated expressions consider using a regular expression instead.")
		}
	}
	if len(n.children) == 0 {
		return t.fault(n.start, n.end, "An optional must contain some text", optionalHint)
	}
	return nil
}

func (t *translator) checkAlternative(n node) error {
	if len(n.children) == 0 {
		return t.fault(n.start, n.end, "Alternative may not be empty",
			`If you did not mean to use an alternative you can use '\/' to escape the '/'`)
	}
	if !slices.ContainsFunc(n.children, func(child node) bool { return child.kind == textNode }) {
		return t.fault(n.start, n.end, "An alternative may not exclusively contain optionals", optionalHint)
	}
	return nil
}
