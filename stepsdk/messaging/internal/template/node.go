package template

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

// Kind is what a [Node] is written as.
type Kind int

// The kinds of node.
const (
	Null Kind = iota
	String
	Number
	Boolean
	List
	Mapping
)

// Node is a YAML value with its place in a file. A key that is not written is a nil node.
type Node struct {
	File string `json:"-"`
	// Line is that of the node's key, if it has one.
	Line int `json:"-"`
	Kind Kind
	// Text is a single value as it was typed, so that 007 and 1.10 stay what they are.
	Text string
	// Keys holds those of a mapping, in the file's order.
	Keys []string
	// Items holds the items of a list, or the value of each key.
	Items []*Node
}

// Errorf makes an error that starts with the node's file and line.
func (n *Node) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", n.File, n.Line, fmt.Errorf(format, args...))
}

// Get returns the value of a key, or nil. It may be called on nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	i := slices.Index(n.Keys, key)
	if i < 0 {
		return nil
	}
	return n.Items[i]
}

// Without returns a mapping less some keys.
func (n *Node) Without(keys ...string) *Node {
	rest := &Node{File: n.File, Line: n.Line, Kind: Mapping}
	for i, key := range n.Keys {
		if !slices.Contains(keys, key) {
			rest.Keys = append(rest.Keys, key)
			rest.Items = append(rest.Items, n.Items[i])
		}
	}
	return rest
}

// WithText returns a text in the node's place, such as a part of its own.
func (n *Node) WithText(text string) *Node {
	return &Node{File: n.File, Line: n.Line, Kind: String, Text: text}
}

// CheckKeys refuses a node that is no mapping, and each key that is not known. Nil passes.
func (n *Node) CheckKeys(known ...string) error {
	if n == nil {
		return nil
	}
	if n.Kind != Mapping {
		return n.Errorf("expected keys with values, such as %s", known[:min(len(known), 3)])
	}
	var errs []error
	for i, key := range n.Keys {
		if !slices.Contains(known, key) {
			errs = append(errs, n.Items[i].Errorf("unknown key %q%s", key, Nearest(key, known)))
		}
	}
	return errors.Join(errs...)
}

// Scalar returns a single value as it was typed. Nil gives "".
func (n *Node) Scalar() (string, error) {
	if n == nil {
		return "", nil
	}
	switch n.Kind {
	case Null:
		return "", n.Errorf("the value is missing")
	case List, Mapping:
		return "", n.Errorf("expected text; put quotes around a value that starts with { or [")
	default:
		return n.Text, nil
	}
}

// Bool returns true or false, and the fallback for nil.
func (n *Node) Bool(fallback bool) (bool, error) {
	if n == nil {
		return fallback, nil
	}
	if n.Kind != Boolean {
		return fallback, n.Errorf("expected true or false")
	}
	return n.Text == "true", nil
}

// Nearest ends a message about an unknown name, as in `; the nearest is "users"`. With no names it is empty.
func Nearest(name string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("; the nearest is %q", spelling.Nearest(name, names))
}
