package wsdl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/antchfx/xmlquery"
)

// Operation is one of a port, with the elements of its messages.
type Operation struct {
	Address, Action string
	SOAP12          bool
	// Output is nil for a one-way operation.
	Input, Output *Message

	definitions *Definitions
	// abstract is the operation in the port type, and bound the one in the binding.
	abstract, bound *xmlquery.Node
}

// pick returns the one node that has a name. For "" there must be only one.
func pick(what, name string, nodes []*xmlquery.Node, nameOf func(*xmlquery.Node) string) (*xmlquery.Node, error) {
	var names []string
	for _, n := range nodes {
		names = append(names, nameOf(n))
		if nameOf(n) == name {
			return n, nil
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if name == "" && len(names) == 1 {
		return nodes[0], nil
	}
	if name == "" {
		return nil, fmt.Errorf("name the %s; the WSDL has %q", what, names)
	}
	return nil, fmt.Errorf("the WSDL has no %s %q there; it has %q", what, name, names)
}

func named(n *xmlquery.Node) string { return n.SelectAttr("name") }

// soap returns an element of the SOAP binding, of either version, or nil.
func soap(n *xmlquery.Node, name string) *xmlquery.Node {
	return cmp.Or(slices.DeleteFunc(Children(n, name), func(child *xmlquery.Node) bool {
		return child.NamespaceURI != soap11Binding && child.NamespaceURI != soap12Binding
	})...)
}

func attribute(n *xmlquery.Node, name string) string {
	if n == nil {
		return ""
	}
	return n.SelectAttr(name)
}

// ports returns those of a service, or for "" those of all.
func (d *Definitions) ports(service string) (ports []*xmlquery.Node, err error) {
	services := slices.SortedFunc(maps.Values(d.named["service"]), func(a, b *xmlquery.Node) int { return cmp.Compare(named(a), named(b)) })
	if len(services) == 0 {
		return nil, errors.New("the WSDL has no service; name the file that imports this one")
	}
	if service != "" {
		found, err := pick("service", service, services, named)
		return Children(found, "port"), err
	}
	for _, s := range services {
		ports = append(ports, Children(s, "port")...)
	}
	return ports, nil
}

// Operation finds one. The service and the port type may be empty where only one port type has the operation.
// Of several ports with that port type, it takes the one that is named, or else the first.
func (d *Definitions) Operation(service, portType, port, operation string) (*Operation, error) {
	ports, err := d.ports(service)
	if err != nil {
		return nil, err
	}
	bindingOf := func(port *xmlquery.Node) *xmlquery.Node { return d.resolve(port, "binding", "binding") }
	typeOf := func(port *xmlquery.Node) *xmlquery.Node { return d.resolve(bindingOf(port), "type", "portType") }
	ports = slices.DeleteFunc(ports, func(p *xmlquery.Node) bool { return soap(bindingOf(p), "binding") == nil || typeOf(p) == nil })
	if len(ports) == 0 {
		return nil, errors.New("the WSDL has no port there whose SOAP binding and port type it defines")
	}
	var found *xmlquery.Node
	if portType == "" && port == "" {
		var offered []*xmlquery.Node
		for _, p := range ports {
			offered = append(offered, Children(bindingOf(p), "operation")...)
		}
		_, err = pick("operation", operation, offered, named)
		if err != nil {
			return nil, err
		}
		ports = slices.DeleteFunc(ports, func(p *xmlquery.Node) bool {
			return !slices.ContainsFunc(Children(bindingOf(p), "operation"), func(o *xmlquery.Node) bool { return named(o) == operation })
		})
	}
	if port != "" {
		found, err = pick("SOAP port", port, ports, named)
		if err != nil {
			return nil, err
		}
		ports = []*xmlquery.Node{found}
	}
	found, err = pick("port type with a SOAP port", portType, ports, func(p *xmlquery.Node) string { return named(typeOf(p)) })
	if err != nil {
		return nil, err
	}
	bound, err := pick("operation", operation, Children(bindingOf(found), "operation"), named)
	if err != nil {
		return nil, err
	}
	abstract, err := pick("operation", named(bound), Children(typeOf(found), "operation"), named)
	if err != nil {
		return nil, err
	}
	binding := soap(bindingOf(found), "binding")
	if cmp.Or(attribute(soap(bound, "operation"), "style"), attribute(binding, "style")) == "rpc" {
		return nil, fmt.Errorf("the operation %s has the RPC style; only document/literal is supported", named(bound))
	}
	o := &Operation{
		Address: attribute(soap(found, "address"), "location"), Action: attribute(soap(bound, "operation"), "soapAction"),
		SOAP12: binding.NamespaceURI == soap12Binding, definitions: d, abstract: abstract, bound: bound,
	}
	o.Input, err = o.message("input")
	if err != nil {
		return nil, err
	}
	if o.Input == nil {
		return nil, fmt.Errorf("the operation %s has no input; only operations that start with a request are supported", named(abstract))
	}
	o.Output, err = o.message("output")
	if err != nil {
		return nil, err
	}
	return o, nil
}
