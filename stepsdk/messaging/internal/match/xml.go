package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
)

const instanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"

var xmlName = regexp.MustCompile(`^@?[\pL_][\pL\pN_.-]*$`)

// element is one of an XML document, or the document itself.
type element struct{ node, top *xmlquery.Node }

func decodeXML(body []byte, text, charset string) (any, error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return nil, errors.New("it does not start with <")
	}
	top, err := document.XML(body, charset)
	if err != nil {
		return nil, err
	}
	dropPrefixes(top)
	return element{top, top}, nil
}

// dropPrefixes lets paths go by local names, as a server may choose any prefix.
func dropPrefixes(n *xmlquery.Node) {
	n.Prefix = ""
	for i, attribute := range n.Attr {
		if attribute.Name.Space != "xmlns" {
			n.Attr[i].Name.Space = ""
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		dropPrefixes(child)
	}
}

// content is the element as a single value: its text, or null for xsi:nil.
func (e element) content() any {
	for _, a := range e.node.Attr {
		if a.NamespaceURI == instanceNamespace && a.Name.Local == "nil" && (a.Value == "true" || a.Value == "1") {
			return nil
		}
	}
	return Text(e.node.InnerText())
}

// names returns those of the element's children and attributes, as a path has them.
func (e element) names() []string {
	var names []string
	for _, a := range e.node.Attr {
		names = append(names, "@"+a.Name.Local)
	}
	for child := e.node.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == xmlquery.ElementNode {
			names = append(names, child.Data)
		}
	}
	return names
}

type xPath struct {
	text string
	// fixed is the text less its values.
	fixed string
	// parent is the path without its last step, if it has more than one.
	parent *xPath
}

func compileXPath(written any) (*xPath, error) {
	text, err := join(written, inXPath)
	if _, isParts := written.(Parts); !isParts && start(written) == "" && !isUnknown(written) {
		text, err = join(written, verbatim)
		if !xmlName.MatchString(text) {
			return nil, fmt.Errorf("%s is not the name of an element or an attribute", show(text))
		}
	}
	if err != nil {
		return nil, err
	}
	if _, err := xpath.CompileWithNS(text, map[string]string{}); err != nil {
		return nil, fmt.Errorf("it is not an XPath of names with no prefix: %w", err)
	}
	p := &xPath{text: text, fixed: fixedText(written)}
	parent := strings.TrimRight(text[:lastSlash(text)], "/")
	if _, err := xpath.Compile(parent); err == nil {
		p.parent = &xPath{text: parent}
	}
	return p, nil
}

// lastSlash finds the one before a path's last step. It is 0 if there is none.
func lastSlash(path string) int {
	last := 0
	depth := 0
	for i, c := range blankStrings(path, false) {
		switch c {
		case '[', '(':
			depth++
		case ']', ')':
			depth--
		case '/':
			if depth == 0 {
				last = i
			}
		}
	}
	return last
}

func inXPath(before string, value any) (string, error) {
	if inString(before, false) {
		return "", errQuoted
	}
	text, _ := textOf(value)
	// XPath would round a longer number, so that is compared as text.
	if _, isNumber := value.(json.Number); isNumber && len(text) <= 15 && !strings.ContainsAny(text, "eE+") {
		return text, nil
	}
	if !strings.Contains(text, "'") {
		return "'" + text + "'", nil
	}
	return "concat('" + strings.ReplaceAll(text, "'", `',"'",'`) + "')", nil
}

func (p *xPath) find(from any) (value any) {
	e, ok := from.(element)
	if !ok {
		return Unreadable("expected an XML element, actual " + show(from))
	}
	// The library reports a function's wrong argument by a panic.
	defer func() {
		if reason := recover(); reason != nil {
			value = Unreadable(fmt.Sprint("the XPath cannot be worked out: ", reason))
		}
	}()
	value = p.evaluate(e)
	if all, ok := value.(found); !ok || len(all) > 0 || p.parent == nil {
		return value
	}
	if parents, _ := p.parent.evaluate(e).(found); len(parents) == 0 {
		return Unreadable(p.parent.text + " finds nothing")
	}
	return value
}

// evaluate compiles the path anew, as a compiled one holds the state of its search.
func (p *xPath) evaluate(e element) any {
	from := e.node
	if strings.HasPrefix(p.text, "/") {
		from = e.top
	}
	switch result := xpath.MustCompile(p.text).Evaluate(xmlquery.CreateXPathNavigator(from)).(type) {
	case *xpath.NodeIterator:
		all := found{}
		for result.MoveNext() {
			at := result.Current().(*xmlquery.NodeNavigator)
			if at.NodeType() == xpath.ElementNode || at.NodeType() == xpath.RootNode {
				all = append(all, element{at.Current(), e.top})
			} else {
				all = append(all, Text(at.Value()))
			}
		}
		return all
	case float64:
		if math.IsNaN(result) || math.Abs(result) >= 1<<53 {
			return Unreadable("the XPath gives no exact number")
		}
		return json.Number(strconv.FormatFloat(result, 'f', -1, 64))
	case string:
		return Text(result)
	default:
		return result
	}
}
