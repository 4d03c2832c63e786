package messaging

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xmlquery"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/wsdl"
)

// xmlStep is one of a plain XPath: a child at a position, or an attribute.
type xmlStep struct {
	name      xml.Name
	attribute bool
	// position counts from 1, and is 0 for any.
	position int
	// marker is set where the position is that of a row, and not every row has the element.
	marker *wsdl.RowMarker
	// holdsElements is for one whose declaration has child elements.
	holdsElements bool
}

// rowSign stands before a position that {row} gave. No XPath has it there.
const rowSign = "#"

var (
	plainStep   = regexp.MustCompile(`^(@)?(?:([\pL_][\pL\pN_.-]*):)?([\pL_][\pL\pN_.-]*)(?:\[(` + rowSign + `)?([1-9]\d{0,3})\])?$`)
	errNotPlain = errors.New("a path that sets a value has only names and positions, as in loan/part[2]/@currency")
)

// plainPath follows a path through the schema, from an element. A name needs no prefix where the schema knows it.
func plainPath(path string, from *wsdl.Element, namespaces map[string]string) (steps []xmlStep, err error) {
	parts := strings.Split(path, "/")
	if slices.ContainsFunc(parts, func(part string) bool { return !plainStep.MatchString(part) }) {
		return nil, errNotPlain
	}
	for _, part := range parts {
		found := plainStep.FindStringSubmatch(part)
		space, declared := namespaces[found[2]]
		if found[2] != "" && !declared {
			return nil, fmt.Errorf("the channel's namespaces have no prefix %q", found[2])
		}
		step := xmlStep{name: xml.Name{Space: space, Local: found[3]}, attribute: found[1] != ""}
		step.position, _ = strconv.Atoi(found[5])
		parent := from
		from, err = step.place(from, declared)
		if err != nil {
			return nil, err
		}
		if found[4] != "" && parent != nil && !step.attribute {
			step.marker = parent.RowMarker(step.name)
		}
		step.holdsElements = holdsElements(from)
		steps = append(steps, step)
	}
	return steps, nil
}

func holdsElements(e *wsdl.Element) bool {
	if e == nil {
		return false
	}
	contents, _ := e.Contents()
	return slices.ContainsFunc(contents, func(child *wsdl.Element) bool { return !child.Attribute })
}

// place looks the step up in its parent, and returns its declaration. That is nil where the schema allows anything.
func (s *xmlStep) place(parent *wsdl.Element, prefixed bool) (*wsdl.Element, error) {
	if parent == nil {
		return nil, nil
	}
	contents, open := parent.Contents()
	var names []string
	if e := parent.Child(s.name, s.attribute); e != nil && prefixed {
		return e, nil
	}
	for _, e := range contents {
		if e.Attribute == s.attribute && e.Name.Local == s.name.Local && !prefixed {
			s.name = e.Name
			return e, nil
		}
		if e.Attribute {
			names = append(names, "@"+e.Name.Local)
		} else {
			names = append(names, e.Name.Local)
		}
	}
	if open || s.name.Space == instanceNamespace {
		return nil, nil
	}
	return nil, fmt.Errorf("the schema gives %s no %s; it has %q", parent.Name.Local, s.name.Local, names)
}

func nameOf(n *xmlquery.Node) xml.Name { return xml.Name{Space: n.NamespaceURI, Local: n.Data} }

// findPlain returns the texts at the end of a plain path.
func findPlain(from *xmlquery.Node, steps []xmlStep) (found []*value) {
	if len(steps) == 0 {
		if slices.ContainsFunc(from.Attr, func(a xmlquery.Attr) bool {
			return a.NamespaceURI == instanceNamespace && a.Name.Local == "nil" && slices.Contains([]string{"true", "1"}, strings.TrimSpace(a.Value))
		}) {
			return []*value{nil}
		}
		return []*value{{Text: from.InnerText()}}
	}
	step := steps[0]
	if step.marker != nil {
		return findInRow(from, steps)
	}
	for _, a := range from.Attr {
		if step.attribute && (xml.Name{Space: a.NamespaceURI, Local: a.Name.Local}) == step.name {
			return []*value{{Text: a.Value}}
		}
	}
	for i, child := range slices.DeleteFunc(wsdl.Children(from, ""), func(n *xmlquery.Node) bool { return step.attribute || nameOf(n) != step.name }) {
		if step.position == 0 || step.position == i+1 {
			found = append(found, findPlain(child, steps[1:])...)
		}
	}
	return found
}

// findInRow looks in one repetition of a sequence. If that lacks the element, it finds a null.
func findInRow(from *xmlquery.Node, steps []xmlStep) (found []*value) {
	step := steps[0]
	rows := 0
	ahead := 0
	if step.marker.Follows {
		ahead = 1
	}
	for _, child := range wsdl.Children(from, "") {
		if nameOf(child) == step.marker.Name {
			rows++
		}
		if nameOf(child) == step.name && max(rows+ahead, 1) == step.position {
			found = append(found, findPlain(child, steps[1:])...)
		}
	}
	if found == nil && step.position <= rows {
		return []*value{nil}
	}
	return found
}

// xmlNode is part of a message that is being written.
type xmlNode struct {
	xmlStep
	text string
	// set says that a field has given it its text.
	set      bool
	children []*xmlNode
}

// reach returns the node at the end of a path, and makes those that are missing.
func (n *xmlNode) reach(steps ...xmlStep) *xmlNode {
	for _, step := range steps {
		step.position = max(step.position, 1)
		i := slices.IndexFunc(n.children, func(c *xmlNode) bool {
			return c.name == step.name && c.attribute == step.attribute && c.position == step.position
		})
		if i < 0 {
			i = len(n.children)
			n.children = append(n.children, &xmlNode{xmlStep: step})
		}
		n = n.children[i]
	}
	return n
}

// arrange puts all that is in the node in the schema's order. The declaration is nil where the schema allows anything.
func (n *xmlNode) arrange(declaration *wsdl.Element) {
	slices.SortStableFunc(n.children, func(a, b *xmlNode) int { return a.position - b.position })
	if declaration == nil {
		for _, child := range n.children {
			child.arrange(nil)
		}
		return
	}
	var arranged, elements []*xmlNode
	var occurrences []wsdl.Occurrence
	for _, child := range n.children {
		if child.attribute {
			arranged = append(arranged, child)
			continue
		}
		child.arrange(declaration.Child(child.name, false))
		elements = append(elements, child)
		occurrences = append(occurrences, wsdl.Occurrence{Name: child.name, Position: child.position})
	}
	for _, i := range declaration.Order(occurrences) {
		arranged = append(arranged, elements[i])
	}
	n.children = arranged
}

// encode declares each namespace on the element that needs it, but for those of the prefixes in scope.
func (n *xmlNode) encode(e *xml.Encoder, scope map[string]string) error {
	var start xml.StartElement
	scope = maps.Clone(scope)
	qualified := func(name xml.Name) xml.Name {
		if name.Space == "" {
			return name
		}
		if scope[name.Space] == "" {
			scope[name.Space] = cmp.Or(usualPrefixes[name.Space], fmt.Sprint("n", len(scope)))
			start.Attr = append(start.Attr, xml.Attr{Name: xml.Name{Local: "xmlns:" + scope[name.Space]}, Value: name.Space})
		}
		return xml.Name{Local: scope[name.Space] + ":" + name.Local}
	}
	start.Name = qualified(n.name)
	for _, child := range n.children {
		if child.attribute {
			name := qualified(child.name)
			start.Attr = append(start.Attr, xml.Attr{Name: name, Value: child.text})
		}
	}
	if err := e.EncodeToken(start); err != nil {
		return err
	}
	if err := e.EncodeToken(xml.CharData(n.text)); err != nil {
		return err
	}
	for _, child := range n.children {
		if child.attribute {
			continue
		}
		if err := child.encode(e, scope); err != nil {
			return err
		}
	}
	return e.EncodeToken(start.End())
}
