package action

import (
	"errors"
	"strconv"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// Matcher is something of package match that is written in the file, and gets its values when a step runs.
type Matcher[M any] struct {
	written *template.Template
	compile func(any) (M, error)
}

// CompileExpectation checks an expectation of a reply that has the given fields. A nil node gives nil.
func CompileExpectation(c *template.Compiler, n *template.Node, fields ...string) (*Matcher[*match.Expectation], error) {
	return CompileMatcher(c, n, func(written any) (*match.Expectation, error) { return match.Compile(written, fields...) })
}

// CompileMatcher checks the shape of what is written, with every value unknown. A nil node gives nil.
func CompileMatcher[M any](c *template.Compiler, n *template.Node, compile func(written any) (M, error)) (*Matcher[M], error) {
	if n == nil {
		return nil, nil
	}
	written, err := c.CompileWithKeys(n)
	if err != nil {
		return nil, err
	}
	m := &Matcher[M]{written, compile}
	_, err = m.Fill(nil)
	return m, err
}

// Fill compiles the matcher with a step's values. A nil matcher gives the zero value.
func (m *Matcher[M]) Fill(scope template.Scope) (M, error) {
	var none M
	if m == nil {
		return none, nil
	}
	written, err := forMatch(m.written, scope)
	if err != nil {
		return none, err
	}
	compiled, err := m.compile(written)
	if err != nil {
		return none, placeOf(err, m.written.Node).Errorf("%w", err)
	}
	return compiled, nil
}

func placeOf(err error, n *template.Node) *template.Node {
	fault, ok := errors.AsType[*match.Error](err)
	if !ok {
		return n
	}
	for _, key := range fault.Keys {
		next := n.Get(key)
		if i, err := strconv.Atoi(key); err == nil && n.Kind == template.List && i >= 0 && i < len(n.Items) {
			next = n.Items[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// forMatch wraps each value, so that none is read as an operator. With no scope, all are unknown.
func forMatch(t *template.Template, scope template.Scope) (any, error) {
	if t.Node.Kind == template.Null && t.Node.Text == "" {
		return nil, t.Node.Errorf("the value is missing; to expect null, write null")
	}
	if t.Node.Kind != template.List && t.Node.Kind != template.Mapping {
		return t.Walk(func(text *template.Template) (any, error) { return textForMatch(text, scope) })
	}
	list := []any{}
	for _, item := range t.Items() {
		value, err := forMatch(item, scope)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	if t.Node.Kind == template.List {
		return list, nil
	}
	object := match.Object{}
	for i, written := range t.Keys() {
		key, err := textForMatch(written, scope)
		if err != nil {
			return nil, err
		}
		object = append(object, match.Member{Key: key, Value: list[i]})
	}
	return object, nil
}

func textForMatch(t *template.Template, scope template.Scope) (any, error) {
	parts := t.Shape()
	if scope != nil {
		var err error
		parts, err = t.Parts(scope)
		if err != nil {
			return nil, err
		}
	}
	var wrapped match.Parts
	for _, p := range parts {
		switch {
		case p.IsFixed():
			wrapped = append(wrapped, p.Text)
		case scope == nil:
			wrapped = append(wrapped, match.Unknown{})
		case p.Reference == template.Reference{Source: template.Data, Name: template.DocString}:
			wrapped = append(wrapped, match.Text(p.Text))
		default:
			wrapped = append(wrapped, match.Literal{Value: cellsAsText(p.Value)})
		}
	}
	switch len(wrapped) {
	case 0:
		return "", nil
	case 1:
		return wrapped[0], nil
	default:
		return wrapped, nil
	}
}

func cellsAsText(value any) any {
	switch v := value.(type) {
	case template.Cell:
		return match.Text(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = cellsAsText(item)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, item := range v {
			object[key] = cellsAsText(item)
		}
		return object
	default:
		return value
	}
}
