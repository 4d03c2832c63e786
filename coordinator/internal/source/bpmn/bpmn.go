// Package bpmn reads a test case that is drawn as a BPMN collaboration, and writes the
// Gherkin that it stands for. It does no I/O.
package bpmn

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Error is a fault at a line of the XML.
type Error struct {
	Line    int
	Message string
	// Element is nil unless one is at fault.
	Element *recordv1.Element
}

func (e *Error) Error() string { return e.Message }

// Diagram is a file that has been read. It need not be a test case.
type Diagram struct {
	root *node
	byID map[string]*node
	// places holds the shape or edge of each element that is drawn.
	places map[string]*node
}

// Read reads a file's text. Its error is an [*Error].
func Read(source string) (*Diagram, error) {
	root, err := readXML(source)
	if err != nil {
		return nil, err
	}
	d := &Diagram{root: root, byID: map[string]*node{}, places: map[string]*node{}}
	root.walk(func(n *node) {
		switch {
		case n.kind() == "BPMNShape" || n.kind() == "BPMNEdge":
			d.places[n.reference("bpmnElement")] = cmp.Or(d.places[n.reference("bpmnElement")], n)
		case n.name.Space != modelNamespace || n.id() == "":
		case d.byID[n.id()] != nil && (isFlowNode(n) || n.kind() == "participant"):
			err = refusal(n, "has the id of another element; give it one of its own")
		case d.byID[n.id()] == nil:
			d.byID[n.id()] = n
		}
	})
	return d, err
}

func isFlowNode(n *node) bool {
	kind := n.kind()
	return n.name.Space == modelNamespace && (strings.HasSuffix(kind, "Task") || strings.HasSuffix(kind, "Event") || strings.HasSuffix(kind, "Gateway") ||
		slices.Contains([]string{"task", "subProcess", "adHocSubProcess", "transaction", "callActivity"}, kind))
}

func flowNodes(container *node) []*node {
	if container == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(container.children), func(n *node) bool { return !isFlowNode(n) })
}

func element(n *node) *recordv1.Element { return &recordv1.Element{Id: n.id(), Name: n.label()} }

// Title names an element in a message.
func Title(e *recordv1.Element) string {
	if e.GetName() == "" {
		return e.GetId()
	}
	return fmt.Sprintf("%q (%s)", e.GetName(), e.GetId())
}

var capital = regexp.MustCompile(`\p{Lu}`)

func refusal(n *node, what string) *Error {
	kind := strings.ToLower(capital.ReplaceAllString(n.kind(), " $0"))
	return &Error{Line: n.line, Message: fmt.Sprintf("the %s %s %s", kind, Title(element(n)), what), Element: element(n)}
}
