package wsdl

import (
	"cmp"
	"encoding/xml"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/xmlquery"
)

// Element is the declaration of an element or an attribute.
type Element struct {
	Name      xml.Name
	Attribute bool

	definitions *Definitions
	// declaration is nil for SOAP's own elements.
	declaration *xmlquery.Node
	// content is worked out on first use, as a type may hold itself.
	content func() *content
}

// content is what an element's type allows in it.
type content struct {
	model *particle
	// declared holds the attributes and elements, in the schema's order.
	declared []*Element
	open     bool
	spacing  spacing
}

func (d *Definitions) element(n *xmlquery.Node) *Element {
	n = cmp.Or(d.resolve(n, "ref", n.Data), n)
	e := &Element{Name: xml.Name{Local: named(n)}, Attribute: n.Data == "attribute", definitions: d, declaration: n}
	schema := d.schemaOf(n)
	if n.Parent == schema || cmp.Or(n.SelectAttr("form"), schema.SelectAttr(n.Data+"FormDefault")) == "qualified" {
		e.Name.Space = d.namespaces[schema]
	}
	if ref := n.SelectAttr("ref"); ref != "" {
		e.Name = d.qualify(n, ref)
	}
	e.content = sync.OnceValue(func() *content { return d.contentOf(n) })
	known, _ := d.elements.LoadOrStore(n, e)
	return known.(*Element)
}

// Contents returns the attributes and elements that an element may hold, in the schema's order. Open says that it may hold others too.
func (e *Element) Contents() (contents []*Element, open bool) {
	return e.content().declared, e.content().open
}

// Child returns the declaration of something in the element, or nil. Where any may stand, a top-level declaration counts.
func (e *Element) Child(name xml.Name, attribute bool) *Element {
	contents, open := e.Contents()
	for _, child := range contents {
		if child.Name == name && child.Attribute == attribute {
			return child
		}
	}
	kind := "element"
	if attribute {
		kind = "attribute"
	}
	if n := e.definitions.named[kind][name]; n != nil && open {
		return e.definitions.element(n)
	}
	return nil
}

// Admits says whether an element of a name may stand in this one's place.
func (e *Element) Admits(name xml.Name) bool {
	return name == e.Name || slices.ContainsFunc(e.substitutes(), func(other *Element) bool { return other.Name == name })
}

// substitutes returns the element and the members of its substitution group, but for those that are abstract.
func (e *Element) substitutes() (all []*Element) {
	group := []*xmlquery.Node{e.declaration}
	for i := 0; i < len(group); i++ {
		for _, member := range e.definitions.members[group[i]] {
			if !slices.Contains(group, member) {
				group = append(group, member)
			}
		}
		if abstract := attribute(group[i], "abstract"); abstract != "true" && abstract != "1" {
			all = append(all, e.definitions.element(group[i]))
		}
	}
	return all
}

// typed returns the declaration that gives an element its type. A member of a substitution group that has none takes its head's.
func (d *Definitions) typed(n *xmlquery.Node) *xmlquery.Node {
	seen := map[*xmlquery.Node]bool{}
	for !seen[n] && !hasType(n) {
		seen[n] = true
		n = cmp.Or(d.resolve(n, "substitutionGroup", "element"), n)
	}
	return n
}

func hasType(n *xmlquery.Node) bool { return n.SelectAttr("type") != "" || inlineType(n) != nil }

func inlineType(n *xmlquery.Node) *xmlquery.Node {
	return cmp.Or(first(Children(n, "complexType")), first(Children(n, "simpleType")))
}

func (d *Definitions) contentOf(declaration *xmlquery.Node) *content {
	n := d.typed(declaration)
	r := &typeReader{Definitions: d, within: map[*xmlquery.Node]bool{}}
	r.open = !hasType(n) || strings.HasSuffix(n.SelectAttr("type"), "anyType")
	r.model = group(false, 1, 1, r.particles(cmp.Or(d.resolve(n, "type", "complexType"), inlineType(n))))
	r.spacing = r.spacingOf(n, n.SelectAttr("type"))
	return &r.content
}

// typeReader gathers the content of one type.
type typeReader struct {
	*Definitions
	content
	// within holds the definitions that are being read, so that one that refers to itself ends.
	within map[*xmlquery.Node]bool
	leaves int
}

// particles returns those in a definition, and notes what they declare.
func (r *typeReader) particles(n *xmlquery.Node) (all []*particle) {
	if n == nil || r.within[n] {
		return nil
	}
	r.within[n] = true
	defer delete(r.within, n)
	for _, child := range Children(n, "") {
		least := occurs(child, "minOccurs")
		most := occurs(child, "maxOccurs")
		switch child.Data {
		case "element":
			all = append(all, group(true, least, most, r.alternatives(r.element(child))))
		case "any":
			r.open = true
			all = append(all, group(false, least, most, []*particle{r.leaf(wildcard)}))
		case "sequence", "all", "choice":
			all = append(all, group(child.Data == "choice", least, most, r.particles(child)))
		case "group", "attributeGroup":
			all = append(all, group(false, least, most, r.particles(r.resolve(child, "ref", child.Data))))
		case "attribute":
			r.declare(r.element(child))
		case "anyAttribute":
			r.open = true
		case "extension":
			all = slices.Concat(all, r.particles(r.resolve(child, "base", "complexType")), r.particles(child))
		case "restriction":
			all = append(all, r.particles(child)...)
			r.inheritAttributes(r.resolve(child, "base", "complexType"))
		case "complexContent", "simpleContent":
			all = append(all, r.particles(child)...)
		}
	}
	return all
}

// inheritAttributes is for a restriction, which repeats the elements of its base but not the attributes.
func (r *typeReader) inheritAttributes(base *xmlquery.Node) {
	inherited := &typeReader{Definitions: r.Definitions, within: r.within}
	inherited.particles(base)
	for _, e := range inherited.declared {
		if e.Attribute {
			r.declare(e)
		}
	}
}

func (r *typeReader) alternatives(head *Element) (leaves []*particle) {
	for _, e := range head.substitutes() {
		r.declare(e)
		leaves = append(leaves, r.leaf(e.Name))
	}
	return leaves
}

func (r *typeReader) leaf(name xml.Name) *particle {
	r.leaves++
	return &particle{name: name, rank: r.leaves, least: 1, most: 1, names: map[xml.Name]bool{name: true}}
}

func (r *typeReader) declare(e *Element) {
	if !slices.ContainsFunc(r.declared, func(other *Element) bool { return other.Name == e.Name && other.Attribute == e.Attribute }) {
		r.declared = append(r.declared, e)
	}
}

func occurs(n *xmlquery.Node, bound string) int {
	count, err := strconv.Atoi(cmp.Or(strings.TrimSpace(n.SelectAttr(bound)), "1"))
	if err != nil {
		return math.MaxInt
	}
	return count
}

// wrapper makes one of SOAP's own elements, which holds some elements in their order and then any others.
func (d *Definitions) wrapper(name xml.Name, elements ...*Element) *Element {
	r := &typeReader{Definitions: d}
	var particles []*particle
	for _, e := range elements {
		r.declare(e)
		particles = append(particles, r.leaf(e.Name))
	}
	r.model = group(false, 1, 1, particles)
	r.open = true
	return &Element{Name: name, definitions: d, content: func() *content { return &r.content }}
}
