package bpmn

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const modelNamespace = "http://www.omg.org/spec/BPMN/20100524/MODEL"

const maxDepth = 100

// node is an element of the file. Its names have no prefixes.
type node struct {
	name       xml.Name
	attributes map[string]string
	children   []*node
	// text has what is inside a documentation, with any markup.
	text strings.Builder
	line int
}

func (n *node) kind() string { return n.name.Local }
func (n *node) id() string   { return n.attributes["id"] }

// label is the name on one line.
func (n *node) label() string {
	if n == nil {
		return ""
	}
	return strings.Join(strings.Fields(n.attributes["name"]), " ")
}

// reference returns an id that an attribute names, where some tools write a prefix.
func (n *node) reference(attribute string) string {
	value := strings.TrimSpace(n.attributes[attribute])
	return value[strings.LastIndex(value, ":")+1:]
}

func (n *node) all(kind string) []*node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return child.kind() != kind })
}

func (n *node) first(kind string) *node { return firstOf(n.all(kind)) }

func firstOf(nodes []*node) *node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}

// walk visits all that is below a node, but for what modelling tools keep for themselves.
func (n *node) walk(visit func(*node)) {
	for _, child := range n.children {
		if child.kind() != "extensionElements" {
			visit(child)
			child.walk(visit)
		}
	}
}

func readXML(source string) (*node, error) {
	decoder := xml.NewDecoder(strings.NewReader(source))
	open := []*node{{}}
	var documentation *node
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return definitions(open[0])
		}
		if err != nil {
			return nil, &Error{Line: line, Message: "the file is not sound XML: " + strings.TrimPrefix(err.Error(), "xml: ")}
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.Directive:
			return nil, &Error{Line: line, Message: "the file has a DOCTYPE, which BPMN does not use; export it again without one"}
		case xml.StartElement:
			n := newNode(token, line)
			parent.children = append(parent.children, n)
			open = append(open, n)
			if len(open) > maxDepth {
				return nil, &Error{Line: line, Message: fmt.Sprintf("elements are nested more than %d deep", maxDepth)}
			}
			if documentation != nil {
				documentation.text.WriteString("<" + n.kind() + ">")
			} else if n.kind() == "documentation" {
				documentation = n
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			if parent == documentation {
				documentation = nil
			} else if documentation != nil {
				documentation.text.WriteString("</" + parent.kind() + ">")
			}
		case xml.CharData:
			cmp.Or(documentation, parent).text.Write(token)
		}
	}
}

func newNode(start xml.StartElement, line int) *node {
	n := &node{name: start.Name, attributes: map[string]string{}, line: line}
	for _, a := range start.Attr {
		if a.Name.Space == "" {
			n.attributes[a.Name.Local] = a.Value
		}
	}
	return n
}

func definitions(document *node) (*node, error) {
	root := document.first("definitions")
	if root == nil || root.name.Space != modelNamespace {
		return nil, &Error{Line: 1, Message: "the file is not BPMN 2.0; export the diagram as BPMN 2.0 XML"}
	}
	return root, nil
}
