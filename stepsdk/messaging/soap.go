package messaging

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/wsdl"
)

const (
	instanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"
	xmlNamespace      = "http://www.w3.org/XML/1998/namespace"
	// anyFault stands for a fault that the WSDL need not declare.
	anyFault = "any"
)

var usualPrefixes = map[string]string{wsdl.SOAP11Namespace: "soap", wsdl.SOAP12Namespace: "soap", instanceNamespace: "xsi"}

// soapFormat is that of one message of a document/literal operation.
type soapFormat struct {
	operation *wsdl.Operation
	message   *wsdl.Message
	// reason is empty unless the message is a fault.
	reason     string
	namespaces map[string]string
}

func newSOAP(o *wsdl.Operation, m *wsdl.Message, reason string, namespaces map[string]string) *soapFormat {
	f := &soapFormat{o, m, reason, map[string]string{"xsi": instanceNamespace}}
	maps.Copy(f.namespaces, namespaces)
	f.namespaces["soap"] = f.own("Envelope").Space
	return f
}

func (f *soapFormat) firstRow() int { return 1 }

func (f *soapFormat) own(local string) xml.Name { return f.operation.Own(local) }

// parts returns the names of the elements in the body, or in a fault's detail.
func (f *soapFormat) parts() (names []xml.Name) {
	for _, part := range f.message.Parts {
		names = append(names, part.Name)
	}
	return names
}

// plain reads a path from the message's element, or with a slash in front from the top.
func (f *soapFormat) plain(path string) (steps []xmlStep, fromTop bool, err error) {
	path, fromTop = strings.CutPrefix(path, "/")
	if !fromTop {
		steps, err = plainPath(path, f.message.Root, f.namespaces)
		return steps, false, err
	}
	steps, err = plainPath(path, nil, f.namespaces)
	if err != nil {
		return nil, true, err
	}
	if steps[0].name != f.own("Envelope") {
		return nil, true, errors.New("a path from the top starts with /soap:Envelope")
	}
	_, below, goesOn := strings.Cut(path, "/")
	if !goesOn {
		return steps, true, nil
	}
	inner, err := plainPath(below, f.message.Envelope, f.namespaces)
	return append(steps[:1], inner...), true, err
}

// byRow has {row} in a plain path count the repetitions of a sequence, and not only those that have the element.
func (f *soapFormat) byRow(path string) string {
	if _, _, err := f.plain(strings.ReplaceAll(path, rowMark, "1")); err != nil {
		return path
	}
	return strings.ReplaceAll(path, "["+rowMark, "["+rowSign+rowMark)
}

func (f *soapFormat) check(path string, writing bool) error {
	steps, _, err := f.plain(path)
	if errors.Is(err, errNotPlain) && !writing {
		_, err = xpath.CompileWithNS(path, f.namespaces)
		return err
	}
	if err != nil {
		return err
	}
	if writing && steps[len(steps)-1].holdsElements {
		return errors.New("it ends at an element that holds other elements, and no text")
	}
	return nil
}

func (f *soapFormat) write(settings []setting, header http.Header) ([]byte, error) {
	top := &xmlNode{}
	content := top.reach(xmlStep{name: f.own("Envelope")}, xmlStep{name: f.own("Body")})
	if f.reason != "" {
		content = f.writeFault(content.reach(xmlStep{name: f.own("Fault")}))
	}
	for _, name := range f.parts() {
		part := content.reach(xmlStep{name: name})
		if len(f.message.Parts) == 1 {
			content = part
		}
	}
	for _, s := range settings {
		steps, fromTop, err := f.plain(s.path)
		if err != nil {
			return nil, err
		}
		from := content
		if fromTop {
			from = top
		}
		n := from.reach(steps...)
		if n.set {
			return nil, fmt.Errorf("setting %s: %w", s.path, errPathsClash)
		}
		if i := strings.IndexFunc(s.value.Text, outsideXML); i >= 0 {
			return nil, fmt.Errorf("setting %s: XML has no way to write the character %U", s.path, []rune(s.value.Text[i:])[0])
		}
		n.text = s.value.Text
		n.set = true
	}
	kind := "text/xml"
	parameters := map[string]string{"charset": "utf-8"}
	switch request := f.message == f.operation.Input; {
	case f.operation.SOAP12:
		kind = "application/soap+xml"
		if request && f.operation.Action != "" {
			parameters["action"] = f.operation.Action
		}
	case request:
		header.Set("SOAPAction", `"`+f.operation.Action+`"`)
	}
	header.Set("Content-Type", mime.FormatMediaType(kind, parameters))
	top.children[0].arrange(f.message.Envelope)
	out := bytes.NewBufferString(xml.Header)
	encoder := xml.NewEncoder(out)
	if err := top.children[0].encode(encoder, map[string]string{xmlNamespace: "xml"}); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// writeFault returns the node that the message's element goes in.
func (f *soapFormat) writeFault(fault *xmlNode) *xmlNode {
	if f.operation.SOAP12 {
		fault.reach(xmlStep{name: f.own("Code")}, xmlStep{name: f.own("Value")}).text = "soap:Receiver"
		reason := fault.reach(xmlStep{name: f.own("Reason")}, xmlStep{name: f.own("Text")})
		reason.reach(xmlStep{name: xml.Name{Space: xmlNamespace, Local: "lang"}, attribute: true}).text = "en"
		reason.text = f.reason
	} else {
		fault.reach(xmlStep{name: xml.Name{Local: "faultcode"}}).text = "soap:Server"
		fault.reach(xmlStep{name: xml.Name{Local: "faultstring"}}).text = f.reason
	}
	if f.message.Root == nil {
		return fault
	}
	return fault.reach(xmlStep{name: f.operation.Detail()})
}

func (f *soapFormat) read(p packet) (func(string) []*value, error) {
	top, err := parseEnvelope(p)
	if err != nil {
		return nil, err
	}
	dropPrefixes(top)
	content, err := f.findRoot(top)
	if err != nil {
		return nil, err
	}
	f.message.Envelope.Normalize(wsdl.Children(top, "Envelope")[0])
	return func(path string) []*value {
		steps, fromTop, err := f.plain(path)
		if err != nil {
			return f.evaluate(path, top, content)
		}
		if fromTop {
			return findPlain(top, steps)
		}
		return findPlain(content, steps)
	}, nil
}

// findRoot returns the node that paths start from, or an error if the document is not this message.
func (f *soapFormat) findRoot(top *xmlquery.Node) (*xmlquery.Node, error) {
	way := []xml.Name{f.own("Envelope"), f.own("Body")}
	if f.reason != "" {
		way = append(way, f.own("Fault"))
	}
	if f.reason != "" && f.message.Root != nil {
		way = append(way, f.operation.Detail())
	}
	root := top
	for _, name := range way {
		children := wsdl.Children(root, name.Local)
		i := slices.IndexFunc(children, func(n *xmlquery.Node) bool { return nameOf(n) == name })
		if i < 0 {
			return nil, missingElement(name)
		}
		root = children[i]
	}
	children := wsdl.Children(root, "")
	if f.reason == "" && f.message.Parts == nil && children != nil {
		return nil, fmt.Errorf("its body has the element %s, and should be empty", children[0].Data)
	}
	for _, part := range f.message.Parts {
		i := slices.IndexFunc(children, func(n *xmlquery.Node) bool { return part.Admits(nameOf(n)) })
		if i < 0 {
			return nil, missingElement(part.Name)
		}
		if part == f.message.Root {
			root = children[i]
		}
	}
	return root, nil
}

func missingElement(name xml.Name) error {
	return fmt.Errorf("it has no element %s of the namespace %q in its place", name.Local, name.Space)
}

// dropPrefixes lets a name with no prefix in an XPath match whichever prefix the sender chose.
func dropPrefixes(n *xmlquery.Node) {
	n.Prefix = ""
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		dropPrefixes(child)
	}
}

func (f *soapFormat) evaluate(path string, top, content *xmlquery.Node) (found []*value) {
	// The path was checked at start-up. A compiled one has state, so each use has its own.
	expression, _ := xpath.CompileWithNS(path, f.namespaces)
	if strings.HasPrefix(path, "/") {
		content = top
	}
	switch result := expression.Evaluate(xmlquery.CreateXPathNavigator(content)).(type) {
	case *xpath.NodeIterator:
		for result.MoveNext() {
			found = append(found, &value{Text: result.Current().Value()})
		}
	case float64:
		found = append(found, &value{strconv.FormatFloat(result, 'f', -1, 64), number})
	default:
		found = append(found, &value{Text: fmt.Sprint(result)})
	}
	return found
}
