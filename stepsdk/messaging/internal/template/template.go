// Package template reads the YAML of a team's steps, and fills in its <name> and ${…} references.
// A value that it fills in is never read again as a template. Of the outside it reads only the environment.
//
// Values are nil, bool, string, [json.Number], []any and map[string]any, and [Cell] for what comes from a table.
package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Template is a value of the file that may have references.
type Template struct {
	// Node is what the template was made from.
	Node *Node

	parts  []Part
	items  []*Template
	keys   []*Template
	isJSON bool
}

// Get returns the template of a mapping's key, or nil. It may be called on nil.
func (t *Template) Get(key string) *Template {
	if t == nil {
		return nil
	}
	for i, each := range t.Node.Keys {
		if each == key {
			return t.items[i]
		}
	}
	return nil
}

// Items returns the templates of a list's items, or of a mapping's values in the order of Node.Keys.
func (t *Template) Items() []*Template { return t.items }

// Keys returns the templates of a mapping's keys, if it was compiled with them.
func (t *Template) Keys() []*Template { return t.keys }

// ReadAsJSON has the doc string read as JSON, if the template is just <doc string>.
func (t *Template) ReadAsJSON() {
	t.isJSON = len(t.parts) == 1 && t.parts[0].Reference == Reference{Data, DocString}
}

// Shape returns the parts of a text at start-up, when only the fixed ones have a text.
func (t *Template) Shape() []Part { return t.parts }

// Fill returns the value. A text that is just one reference keeps the type of its value.
// The scope may be nil for a connection, whose templates have only variables.
func (t *Template) Fill(scope Scope) (any, error) {
	return t.Walk(func(text *Template) (any, error) {
		parts, err := text.Parts(scope)
		if len(parts) == 1 {
			return parts[0].Value, err
		}
		return Join(parts, nil), err
	})
}

// Text returns the value as text, with nothing escaped. A nil template gives "".
func (t *Template) Text(scope Scope) (string, error) {
	if t == nil {
		return "", nil
	}
	value, err := t.Fill(scope)
	return TextOf(value), err
}

// Walk builds the value, and asks a function what each text in it stands for. A nil template gives nil.
func (t *Template) Walk(text func(*Template) (any, error)) (any, error) {
	if t == nil {
		return nil, nil
	}
	switch t.Node.Kind {
	case Null:
		return nil, nil
	case Boolean:
		return t.Node.Text == "true", nil
	case Number:
		return json.Number(t.Node.Text), nil
	case String:
		return text(t)
	default:
		return t.walkItems(text)
	}
}

func (t *Template) walkItems(text func(*Template) (any, error)) (any, error) {
	list := make([]any, len(t.items))
	for i, item := range t.items {
		var err error
		list[i], err = item.Walk(text)
		if err != nil {
			return nil, err
		}
	}
	if t.Node.Kind == List {
		return list, nil
	}
	object := map[string]any{}
	for i, key := range t.Node.Keys {
		object[key] = list[i]
	}
	return object, nil
}

// Parts returns the pieces of a text, with their values.
func (t *Template) Parts(scope Scope) ([]Part, error) {
	if t.Node.Kind == Number || t.Node.Kind == Boolean {
		return appendFixed(nil, t.Node.Text), nil
	}
	parts, err := fillParts(t.parts, scope)
	if err != nil || !t.isJSON {
		return parts, err
	}
	parts[0].Value, err = ParseJSON(parts[0].Text)
	if err != nil {
		return nil, fmt.Errorf("the doc string is not JSON: %w", err)
	}
	return parts, nil
}

// Variables returns the values of the environment variables in the template. Mask them where they are credentials.
func (t *Template) Variables() []string {
	if t == nil {
		return nil
	}
	var values []string
	for _, p := range t.parts {
		if p.Source == Environment {
			values = append(values, os.Getenv(p.Name))
		}
	}
	for _, item := range t.items {
		values = append(values, item.Variables()...)
	}
	return values
}

func fillParts(shape []Part, scope Scope) ([]Part, error) {
	parts := make([]Part, len(shape))
	for i, p := range shape {
		parts[i] = p
		if p.IsFixed() {
			continue
		}
		value, err := lookUp(p, scope)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", p.Reference, err)
		}
		parts[i].Value = value
		parts[i].Text = TextOf(value)
	}
	return parts, nil
}

func lookUp(p Part, scope Scope) (any, error) {
	if p.Source == Environment {
		value, ok := os.LookupEnv(p.Name)
		if !ok {
			return nil, errors.New("the environment variable is not set")
		}
		return value, nil
	}
	if scope == nil {
		return nil, errors.New("only a step has this value")
	}
	if p.path == nil {
		return scope(p.Reference)
	}
	path, err := fillParts(p.path, scope)
	if err != nil {
		return nil, err
	}
	return scope(Reference{p.Source, Join(path, nil)})
}

// TextOf returns a text as it is, and any other value as JSON.
func TextOf(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case Cell:
		return string(v)
	}
	return JSON(value)
}

// JSON writes a value as JSON.
func JSON(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Every value of the data model can be written.
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// ParseJSON reads one JSON value, and keeps every digit of its numbers.
func ParseJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}
