package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/stepmesh/stepmesh/internal/shallow"
)

// maxNodes bounds what aliases can make of a small file.
const maxNodes = 1_000_000

var jsonNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$`)

// Parse reads one YAML document. The file's name is for errors.
func Parse(file, source string) (*Node, error) {
	parsed, err := shallow.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", file, yaml.FormatError(err, false, false))
	}
	if len(parsed.Docs) != 1 || parsed.Docs[0].Body == nil {
		return nil, fmt.Errorf("%s must hold one YAML document", file)
	}
	r := reader{file: file, anchors: map[string]anchor{}}
	return r.read(parsed.Docs[0].Body)
}

type reader struct {
	file    string
	anchors map[string]anchor
	nodes   int
}

type anchor struct {
	node *Node
	size int
}

func (r *reader) read(written ast.Node) (*Node, error) {
	n := &Node{File: r.file, Line: written.GetToken().Position.Line}
	r.nodes++
	if r.nodes > maxNodes {
		return nil, n.Errorf("the file has more than %d values, counting those of its aliases", maxNodes)
	}
	switch w := written.(type) {
	case *ast.AnchorNode:
		return r.readAnchor(w)
	case *ast.AliasNode:
		return r.readAlias(n, w.Value.GetToken().Value)
	case *ast.MappingKeyNode:
		return r.read(w.Value)
	case *ast.TagNode:
		text, ok := shallow.Scalar(w.Value)
		if !ok || w.Start.Value != "!!str" {
			return nil, n.Errorf("%s is read as a YAML tag; put quotes around the value", w.Start.Value)
		}
		return n.WithText(text), nil
	case *ast.SequenceNode:
		return n, r.readList(n, w)
	case *ast.MappingNode:
		return n, r.readMapping(n, w.Values)
	case *ast.MappingValueNode:
		return n, r.readMapping(n, []*ast.MappingValueNode{w})
	case *ast.NullNode:
		if w.GetToken().Type != token.ImplicitNullType {
			n.Text = "null"
		}
		return n, nil
	}
	readScalar(n, written)
	return n, nil
}

func readScalar(n *Node, written ast.Node) {
	n.Kind = String
	n.Text, _ = shallow.Scalar(written)
	style := written.GetToken().Type
	switch {
	case style == token.SingleQuoteType || style == token.DoubleQuoteType || written.Type() == ast.LiteralType:
	case written.Type() == ast.BoolType:
		n.Kind = Boolean
		n.Text = strings.ToLower(n.Text)
	case jsonNumber.MatchString(n.Text):
		n.Kind = Number
	}
}

func (r *reader) readAnchor(w *ast.AnchorNode) (*Node, error) {
	before := r.nodes
	n, err := r.read(w.Value)
	r.anchors[w.Name.GetToken().Value] = anchor{n, r.nodes - before}
	return n, err
}

func (r *reader) readAlias(at *Node, name string) (*Node, error) {
	found, ok := r.anchors[name]
	if !ok {
		return nil, at.Errorf("no anchor &%s comes before this; put quotes around text that starts with *", name)
	}
	r.nodes += found.size
	copied := *found.node
	return &copied, nil
}

func (r *reader) readList(n *Node, w *ast.SequenceNode) error {
	n.Kind = List
	for _, value := range w.Values {
		item, err := r.read(value)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	return nil
}

func (r *reader) readMapping(n *Node, pairs []*ast.MappingValueNode) error {
	n.Kind = Mapping
	var merged []*Node
	for _, pair := range pairs {
		value, err := r.read(pair.Value)
		if err != nil {
			return err
		}
		if pair.Key.IsMergeKey() {
			merged = append(merged, value)
			continue
		}
		key, err := r.read(pair.Key)
		if err != nil {
			return err
		}
		if key.Kind == Null {
			key = key.WithText(pair.Key.GetToken().Value)
		}
		value.Line = key.Line
		n.Keys = append(n.Keys, key.Text)
		n.Items = append(n.Items, value)
	}
	return n.merge(merged)
}

// merge adds the keys that << brings and the mapping lacks.
func (n *Node) merge(others []*Node) error {
	for _, other := range others {
		if other.Kind == List {
			if err := n.merge(other.Items); err != nil {
				return err
			}
			continue
		}
		if other.Kind != Mapping {
			return other.Errorf("<< takes keys with values")
		}
		for i, key := range other.Keys {
			if !slices.Contains(n.Keys, key) {
				n.Keys = append(n.Keys, key)
				n.Items = append(n.Items, other.Items[i])
			}
		}
	}
	return nil
}
