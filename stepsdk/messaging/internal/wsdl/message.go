package wsdl

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"
)

// The namespaces of SOAP's envelope.
const (
	SOAP11Namespace = "http://schemas.xmlsoap.org/soap/envelope/"
	SOAP12Namespace = "http://www.w3.org/2003/05/soap-envelope"
)

// Message is an input, an output or a fault.
type Message struct {
	// Parts are in the body, or in a fault's detail.
	Parts []*Element
	// Root is where paths start: the only part, or else the body. It is nil for a fault that is not declared.
	Root     *Element
	Envelope *Element
}

// Own returns the name of one of SOAP's elements, in the operation's version.
func (o *Operation) Own(local string) xml.Name {
	if o.SOAP12 {
		return xml.Name{Space: SOAP12Namespace, Local: local}
	}
	return xml.Name{Space: SOAP11Namespace, Local: local}
}

// Detail returns the name of what holds a fault's part.
func (o *Operation) Detail() xml.Name {
	if o.SOAP12 {
		return o.Own("Detail")
	}
	return xml.Name{Local: "detail"}
}

func (o *Operation) envelope(headers []*Element, body *Element) *Element {
	d := o.definitions
	return d.wrapper(o.Own("Envelope"), d.wrapper(o.Own("Header"), headers...), body)
}

// message reads the input or the output. It returns nil if the operation has none.
func (o *Operation) message(direction string) (*Message, error) {
	d := o.definitions
	use := first(Children(o.abstract, direction))
	if use == nil {
		return nil, nil
	}
	bound := first(Children(o.bound, direction))
	parts, err := o.parts(use, bound)
	if err != nil {
		return nil, err
	}
	var headers []*Element
	for _, header := range Children(bound, "header") {
		if declaration := d.resolve(d.partOf(header), "element", "element"); declaration != nil {
			headers = append(headers, d.element(declaration))
		}
	}
	body := d.wrapper(o.Own("Body"), parts...)
	m := &Message{Parts: parts, Root: body, Envelope: o.envelope(headers, body)}
	if len(parts) == 1 {
		m.Root = parts[0]
	}
	return m, nil
}

// Faults returns the names of those that the operation declares.
func (o *Operation) Faults() (names []string) {
	for _, use := range Children(o.abstract, "fault") {
		names = append(names, named(use))
	}
	slices.Sort(names)
	return names
}

// Fault reads a fault that the operation declares. For any other name, it returns one with no part.
func (o *Operation) Fault(name string) (*Message, error) {
	d := o.definitions
	m := &Message{}
	for _, use := range Children(o.abstract, "fault") {
		if named(use) != name {
			continue
		}
		parts, err := o.parts(use, nil)
		if err != nil {
			return nil, err
		}
		if len(parts) != 1 {
			return nil, fmt.Errorf("the fault %s has %d parts, and SOAP needs one", name, len(parts))
		}
		m = &Message{Parts: parts, Root: parts[0]}
	}
	var contents []*Element
	for _, name := range o.beforeDetail() {
		contents = append(contents, d.wrapper(name))
	}
	contents = append(contents, d.wrapper(o.Detail(), m.Parts...))
	m.Envelope = o.envelope(nil, d.wrapper(o.Own("Body"), d.wrapper(o.Own("Fault"), contents...)))
	return m, nil
}

func (o *Operation) beforeDetail() []xml.Name {
	if o.SOAP12 {
		return []xml.Name{o.Own("Code"), o.Own("Reason"), o.Own("Node"), o.Own("Role")}
	}
	return []xml.Name{{Local: "faultcode"}, {Local: "faultstring"}, {Local: "faultactor"}}
}

// parts returns the elements of a message that its binding puts in the body.
func (o *Operation) parts(use, bound *xmlquery.Node) (elements []*Element, err error) {
	d := o.definitions
	what := fmt.Sprintf("the %s of the operation %s", use.Data, named(o.abstract))
	message := d.resolve(use, "message", "message")
	if message == nil {
		return nil, fmt.Errorf("%s is the message %s, which the WSDL does not define", what, use.SelectAttr("message"))
	}
	if len(Children(bound, "multipartRelated")) > 0 {
		return nil, fmt.Errorf("%s has MIME attachments, which are not supported", what)
	}
	body := soap(bound, "body")
	if attribute(body, "use") == "encoded" {
		return nil, fmt.Errorf("%s is encoded; only document/literal is supported", what)
	}
	for _, part := range Children(message, "part") {
		if !d.inBody(part, bound) {
			continue
		}
		if part.SelectAttr("element") == "" {
			return nil, fmt.Errorf("%s has the part %s, which names a type; only parts that name an element are supported", what, named(part))
		}
		declaration := d.resolve(part, "element", "element")
		if declaration == nil {
			return nil, fmt.Errorf("%s has the element %s, which no schema of the WSDL declares", what, part.SelectAttr("element"))
		}
		elements = append(elements, d.element(declaration))
	}
	return elements, nil
}

func (d *Definitions) inBody(part, bound *xmlquery.Node) bool {
	if body := soap(bound, "body"); body != nil && body.HasAttr("parts") && !slices.Contains(strings.Fields(body.SelectAttr("parts")), named(part)) {
		return false
	}
	return !slices.ContainsFunc(Children(bound, "header"), func(header *xmlquery.Node) bool { return d.partOf(header) == part })
}

// partOf returns the part that a binding's header names, or nil.
func (d *Definitions) partOf(header *xmlquery.Node) *xmlquery.Node {
	parts := Children(d.resolve(header, "message", "message"), "part")
	return first(slices.DeleteFunc(parts, func(part *xmlquery.Node) bool { return named(part) != header.SelectAttr("part") }))
}
