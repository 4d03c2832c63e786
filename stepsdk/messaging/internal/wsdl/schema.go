package wsdl

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/antchfx/xmlquery"
)

// Element is the declaration of an element or an attribute.
type Element struct {
	Name      xml.Name
	Attribute bool

	definitions *Definitions
	declaration *xmlquery.Node
}

func (d *Definitions) element(n *xmlquery.Node) *Element {
	n = cmp.Or(d.resolve(n, "ref", n.Data), n)
	e := &Element{Name: xml.Name{Local: named(n)}, Attribute: n.Data == "attribute", definitions: d, declaration: n}
	schema := d.schemaOf(n)
	if n.Parent == schema || cmp.Or(n.SelectAttr("form"), schema.SelectAttr(n.Data+"FormDefault")) == "qualified" {
		e.Name.Space = d.namespaces[schema]
	}
	return e
}

// Contents returns the attributes and elements that an element may hold, in the schema's order. Open says that it may hold others too.
func (e *Element) Contents() (contents []*Element, open bool) {
	d := e.definitions
	seen := map[*xmlquery.Node]bool{}
	var visit func(n *xmlquery.Node)
	visit = func(n *xmlquery.Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		for _, child := range Children(n, "") {
			switch child.Data {
			case "element", "attribute":
				contents = append(contents, d.element(child))
			case "any", "anyAttribute":
				open = true
			case "group", "attributeGroup":
				visit(d.resolve(child, "ref", child.Data))
			case "extension":
				visit(d.resolve(child, "base", "complexType"))
				visit(child)
			case "complexType", "complexContent", "simpleContent", "restriction", "sequence", "choice", "all":
				visit(child)
			}
		}
	}
	visit(cmp.Or(d.resolve(e.declaration, "type", "complexType"), e.declaration))
	kind := e.declaration.SelectAttr("type")
	return contents, open || strings.HasSuffix(kind, "anyType") || kind == "" && len(Children(e.declaration, "")) == 0
}
