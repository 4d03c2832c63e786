package match

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath/spec"
)

// The library hides the sides of a comparison, so they are read from the normal form that it prints.
const (
	quotedForm  = `"(?:[^"\\]|\\.)*"`
	literalForm = quotedForm + `|true|false|-?\d[\d.e+-]*`
)

var (
	quotedName = regexp.MustCompile(quotedForm)
	// operandForm finds a field of the item, with the value that it is compared with. Its last choice skips other texts.
	operandForm = regexp.MustCompile(`(?:(` + literalForm + `) [=!<>]=? )?@((?:\[` + quotedForm + `\])*)(\[|\.\.| [=!<>]=? (` + literalForm + `))?|` + quotedForm)
)

// operand is a field of the item that a filter looks at.
type operand struct {
	names []string
	// kind is the type of the value that it is compared with, if there is one.
	kind string
	// optional says that the filter only asks whether it is there.
	optional bool
}

func operandsOf(test spec.BasicExpr) []operand {
	var inner spec.LogicalOr
	switch test := test.(type) {
	case *spec.ParenExpr:
		inner = test.LogicalOr
	case *spec.NotParenExpr:
		inner = test.LogicalOr
	}
	var operands []operand
	if inner != nil {
		for _, part := range slices.Concat(inner...) {
			operands = append(operands, operandsOf(part)...)
		}
		return operands
	}
	text := spec.And(test).String()
	// The @ of a filter within the filter is another item.
	if nested := strings.Index(blankStrings(text, true), "[?"); nested >= 0 {
		text = text[:nested+1]
	}
	for _, groups := range operandForm.FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(groups[0], `"`) && groups[1] == "" {
			continue
		}
		o := operand{optional: is[*spec.ExistExpr](test) || is[*spec.NonExistExpr](test) || is[spec.NonExistExpr](test)}
		for _, quoted := range quotedName.FindAllString(groups[2], -1) {
			name, _ := strconv.Unquote(quoted)
			o.names = append(o.names, name)
		}
		if groups[3] != "[" && groups[3] != ".." {
			o.kind = kindOfLiteral(groups[1] + groups[4])
		}
		operands = append(operands, o)
	}
	return operands
}

func kindOfLiteral(literal string) string {
	switch {
	case literal == "":
		return ""
	case literal[0] == '"':
		return "string"
	case literal == "true" || literal == "false":
		return "boolean"
	}
	return "number"
}

// filterCheck looks for the tests of a filter that cannot tell its items apart.
type filterCheck struct {
	filter       *spec.FilterSelector
	operands     []operand
	root         any
	foundNothing bool
}

func newFilterCheck(filter *spec.FilterSelector, root any, foundNothing bool) filterCheck {
	return filterCheck{filter, operandsOf(spec.Paren(filter.LogicalOr...)), root, foundNothing}
}

// doubt leaves out the items that a sound test rules out, as another kind of item may have other fields.
func (c filterCheck) doubt(items []any) *doubt {
	for _, tests := range c.filter.LogicalOr {
		left := slices.Clone(items)
		var unsound []spec.BasicExpr
		for _, test := range tests {
			if c.doubtTest(test, items) != nil {
				unsound = append(unsound, test)
				continue
			}
			alone := spec.Filter(spec.And(test))
			left = slices.DeleteFunc(left, func(item any) bool { return !alone.Eval(item, c.root) })
		}
		for _, test := range unsound {
			if d := c.doubtTest(test, left); d != nil {
				return d
			}
		}
	}
	return nil
}

func (c filterCheck) doubtTest(test spec.BasicExpr, items []any) *doubt {
	if exists, ok := test.(*spec.ExistExpr); ok {
		if d := c.doubtNested(exists.Segments(), items); d != nil {
			return d
		}
	}
	for _, o := range operandsOf(test) {
		if d := c.doubtOperand(o, items); d != nil {
			return d
		}
	}
	return nil
}

func (c filterCheck) doubtNested(segments []*spec.Segment, values []any) *doubt {
	for _, segment := range segments {
		if filter, ok := segment.Selectors()[0].(*spec.FilterSelector); ok {
			return newFilterCheck(filter, c.root, c.foundNothing).doubt(childrenOf(values, segment))
		}
		var next []any
		for _, value := range values {
			next = append(next, segment.Select(value, c.root)...)
		}
		values = next
	}
	return nil
}

func (c filterCheck) doubtOperand(o operand, values []any) *doubt {
	for _, name := range o.names {
		var next []any
		for _, value := range values {
			if field := fieldOf(value, name); !is[Absent](field) {
				next = append(next, field)
			}
		}
		if len(next) == 0 {
			return c.doubtMissing(o, name, values)
		}
		values = next
	}
	return c.doubtType(o, values)
}

func (c filterCheck) doubtMissing(o operand, name string, parents []any) *doubt {
	if similar := SimilarName(name, namesIn(parents...)); similar != "" && (c.foundNothing || !c.looksAt(similar)) {
		return &doubt{doubtful, fmt.Sprintf("the filter looks at %s, which no item has; one has %s", show(name), show(similar))}
	}
	if o.optional || !c.foundNothing || !slices.ContainsFunc(parents, func(parent any) bool { return parent != nil }) {
		return nil
	}
	return &doubt{undecided, "the filter looks at " + show(name) + ", which no item has"}
}

func (c filterCheck) looksAt(name string) bool {
	return slices.ContainsFunc(c.operands, func(o operand) bool { return slices.Contains(o.names, name) })
}

// doubtType accepts values of several types in one field, unless one is a number or a boolean written as text.
func (c filterCheck) doubtType(o operand, values []any) *doubt {
	if o.kind == "" {
		return nil
	}
	compared := func(value any) bool {
		return slices.ContainsFunc(c.operands, func(other operand) bool { return other.kind == typeOf(value) && slices.Equal(other.names, o.names) })
	}
	some := slices.ContainsFunc(values, compared)
	for _, value := range values {
		if value == nil || compared(value) {
			continue
		}
		text, isSingle := textOf(value)
		if !some || isSingle && hasType(Text(text), o.kind) {
			field := strings.Join(append([]string{"@"}, o.names...), ".")
			return &doubt{doubtful, fmt.Sprintf("the filter compares %s with a %s, and an item's has the type %s", field, o.kind, typeOf(value))}
		}
	}
	return nil
}
