package wsdl

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/antchfx/xmlquery"
)

// spacing is what a type does with the white space in its text: XML Schema's whiteSpace facet.
type spacing int

const (
	preserve spacing = iota
	replace
	collapse
	// remove is for Base64, which servers wrap into lines.
	remove
)

var (
	facets = map[string]spacing{"preserve": preserve, "replace": replace, "collapse": collapse}
	// uncollapsed holds the only built-in types that do not collapse.
	uncollapsed = map[string]spacing{"string": preserve, "anyType": preserve, "anySimpleType": preserve, "normalizedString": replace}
	toSpaces    = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")
)

// spacingOf is for the type that a node names, or else holds.
func (r *typeReader) spacingOf(n *xmlquery.Node, typeName string) spacing {
	if typeName == "" {
		return r.spacingIn(inlineType(n))
	}
	if definition := cmp.Or(r.lookUp(n, typeName, "simpleType"), r.lookUp(n, typeName, "complexType")); definition != nil {
		return r.spacingIn(definition)
	}
	name := r.qualify(n, typeName)
	if name.Space != schemaNamespace {
		return preserve
	}
	if s, listed := uncollapsed[name.Local]; listed {
		return s
	}
	if name.Local == "base64Binary" {
		return remove
	}
	return collapse
}

func (r *typeReader) spacingIn(definition *xmlquery.Node) spacing {
	if definition == nil || r.within[definition] {
		return preserve
	}
	r.within[definition] = true
	defer delete(r.within, definition)
	for _, child := range Children(definition, "") {
		switch child.Data {
		case "simpleContent":
			return r.spacingIn(child)
		case "list":
			return collapse
		case "union":
			return r.spacingOfUnion(child)
		case "restriction", "extension":
			if facet := first(Children(child, "whiteSpace")); facet != nil {
				return facets[facet.SelectAttr("value")]
			}
			return r.spacingOf(child, child.SelectAttr("base"))
		}
	}
	return preserve
}

// spacingOfUnion keeps the white space that any member would keep.
func (r *typeReader) spacingOfUnion(union *xmlquery.Node) spacing {
	least := collapse
	for member := range strings.FieldsSeq(union.SelectAttr("memberTypes")) {
		least = min(least, r.spacingOf(union, member))
	}
	for _, member := range Children(union, "simpleType") {
		least = min(least, r.spacingIn(member))
	}
	return least
}

func (s spacing) apply(text string) string {
	if s == preserve {
		return text
	}
	text = toSpaces.Replace(text)
	if s == replace {
		return text
	}
	if s == remove {
		return strings.ReplaceAll(text, " ", "")
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' }), " ")
}

// Normalize removes the white space that the schema gives no meaning, from an instance of the element and all in it.
func (e *Element) Normalize(n *xmlquery.Node) {
	for i, a := range n.Attr {
		if declared := e.Child(xml.Name{Space: a.NamespaceURI, Local: a.Name.Local}, true); declared != nil {
			n.Attr[i].Value = declared.content().spacing.apply(a.Value)
		}
	}
	children := Children(n, "")
	for _, child := range children {
		if declared := e.Child(xml.Name{Space: child.NamespaceURI, Local: child.Data}, false); declared != nil {
			declared.Normalize(child)
		}
	}
	if s := e.content().spacing; s != preserve && children == nil && n.FirstChild != nil {
		SetText(n, s.apply(n.InnerText()))
	}
}

// SetText makes a text all that an element holds.
func SetText(n *xmlquery.Node, text string) {
	n.FirstChild = nil
	n.LastChild = nil
	xmlquery.AddChild(n, &xmlquery.Node{Type: xmlquery.TextNode, Data: text})
}
