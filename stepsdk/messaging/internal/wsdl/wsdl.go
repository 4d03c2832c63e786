// Package wsdl reads WSDL 1.1, with its imports and schemas, as far as document/literal SOAP needs it.
package wsdl

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/antchfx/xmlquery"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
)

const (
	wsdlNamespace   = "http://schemas.xmlsoap.org/wsdl/"
	schemaNamespace = "http://www.w3.org/2001/XMLSchema"
	xmlNamespace    = "http://www.w3.org/XML/1998/namespace"
	soap11Binding   = "http://schemas.xmlsoap.org/wsdl/soap/"
	soap12Binding   = "http://schemas.xmlsoap.org/wsdl/soap12/"
)

const maxFileMiB = 16

// Definitions is a WSDL file with all that it imports.
type Definitions struct {
	// named holds each top-level definition, by its kind and its name.
	named map[string]map[xml.Name]*xmlquery.Node
	// namespaces holds the target namespace of each schema, which an included one may get from its includer.
	namespaces map[*xmlquery.Node]string
	read       map[string]bool
	// substitutes holds the elements that name a substitution group, and members the same by their head.
	substitutes []*xmlquery.Node
	members     map[*xmlquery.Node][]*xmlquery.Node
	// elements holds the *Element of each declaration that has been used.
	elements sync.Map
}

// Load reads a file. It follows imports on the disk, and fetches nothing.
func Load(path string) (*Definitions, error) {
	d := &Definitions{named: map[string]map[xml.Name]*xmlquery.Node{}, namespaces: map[*xmlquery.Node]string{}, read: map[string]bool{}}
	if err := d.load(path, ""); err != nil {
		return nil, err
	}
	d.members = map[*xmlquery.Node][]*xmlquery.Node{}
	for _, n := range d.substitutes {
		if head := d.resolve(n, "substitutionGroup", "element"); head != nil {
			d.members[head] = append(d.members[head], n)
		}
	}
	return d, nil
}

func (d *Definitions) load(path, namespace string) error {
	if key := filepath.Clean(path) + " " + namespace; !d.read[key] {
		d.read[key] = true
	} else {
		return nil
	}
	data, err := document.ReadFile(path, maxFileMiB)
	if err != nil {
		return err
	}
	if len(data) == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	top, err := document.XML(data, "")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	root := first(Children(top, ""))
	if root == nil || root.NamespaceURI != wsdlNamespace && root.NamespaceURI != schemaNamespace {
		return fmt.Errorf("%s is neither WSDL 1.1 nor an XML schema", path)
	}
	return d.add(root, path, namespace)
}

func first(nodes []*xmlquery.Node) *xmlquery.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}

func (d *Definitions) add(root *xmlquery.Node, path, namespace string) error {
	namespace = cmp.Or(root.SelectAttr("targetNamespace"), namespace)
	d.namespaces[root] = namespace
	for _, n := range Children(root, "") {
		location := cmp.Or(n.SelectAttr("location"), n.SelectAttr("schemaLocation"))
		switch {
		case n.Data == "types":
			for _, schema := range Children(n, "schema") {
				if err := d.add(schema, path, ""); err != nil {
					return err
				}
			}
		case strings.Contains(location, "://"):
			return fmt.Errorf("%s imports %s; nothing is fetched, so save that file beside it and name it by its path", path, location)
		case location != "":
			// An included schema takes on the namespace of the one that includes it. An imported one does not.
			inherited := ""
			if n.Data == "include" {
				inherited = namespace
			}
			if err := d.follow(path, location, inherited); err != nil {
				return err
			}
		case n.SelectAttr("name") != "":
			if d.named[n.Data] == nil {
				d.named[n.Data] = map[xml.Name]*xmlquery.Node{}
			}
			d.named[n.Data][xml.Name{Space: namespace, Local: n.SelectAttr("name")}] = n
			if n.HasAttr("substitutionGroup") {
				d.substitutes = append(d.substitutes, n)
			}
		}
	}
	return nil
}

// follow takes a location as tools write it: with %20 for a space, or with the backslashes of Windows.
func (d *Definitions) follow(from, location, namespace string) error {
	path, err := url.PathUnescape(location)
	if err != nil {
		path = location
	}
	path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	if err := d.load(path, namespace); err != nil {
		return fmt.Errorf("%s imports %s: %w", from, location, err)
	}
	return nil
}

// Children returns the elements in a node that have a local name, or for "" all.
func Children(n *xmlquery.Node, name string) (children []*xmlquery.Node) {
	if n == nil {
		return nil
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == xmlquery.ElementNode && (name == "" || child.Data == name) {
			children = append(children, child)
		}
	}
	return children
}

// resolve returns the definition that an attribute names, or nil.
func (d *Definitions) resolve(n *xmlquery.Node, attribute, kind string) *xmlquery.Node {
	if n == nil || n.SelectAttr(attribute) == "" {
		return nil
	}
	return d.lookUp(n, n.SelectAttr(attribute), kind)
}

// lookUp also takes a name with no prefix for one of the file's own, where the default namespace is that of WSDL or XML Schema.
func (d *Definitions) lookUp(n *xmlquery.Node, written, kind string) *xmlquery.Node {
	name := d.qualify(n, written)
	if (name.Space == schemaNamespace || name.Space == wsdlNamespace) && !strings.Contains(written, ":") {
		name.Space = d.namespaces[d.schemaOf(n)]
	}
	return d.named[kind][name]
}

// qualify reads a name that a node has in an attribute. If nothing declares its prefix, it is one of the file's own.
func (d *Definitions) qualify(n *xmlquery.Node, written string) xml.Name {
	declaration := "xmlns"
	local := strings.TrimSpace(written)
	if prefix, rest, ok := strings.Cut(local, ":"); ok {
		declaration = "xmlns:" + prefix
		local = rest
	}
	if declaration == "xmlns:xml" {
		return xml.Name{Space: xmlNamespace, Local: local}
	}
	for at := n; at != nil; at = at.Parent {
		if space := at.SelectAttr(declaration); space != "" {
			return xml.Name{Space: space, Local: local}
		}
	}
	return xml.Name{Space: d.namespaces[d.schemaOf(n)], Local: local}
}

// schemaOf returns the schema or the WSDL that a node is part of.
func (d *Definitions) schemaOf(n *xmlquery.Node) *xmlquery.Node {
	for ; n.Parent != nil; n = n.Parent {
		if _, ok := d.namespaces[n]; ok {
			break
		}
	}
	return n
}
