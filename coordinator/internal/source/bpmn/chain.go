package bpmn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	drawEachPath = "; a test case is one path, so draw one case for each path"
	// maxElements bounds a case with its called processes drawn in.
	maxElements = 2000
	maxRefusals = 10
)

// pool is the elements of one participant, in their order.
type pool struct {
	name     string
	elements []visit
}

// visit is an element on a path. One that holds others has a second visit after them.
type visit struct {
	*node
	leaving bool
}

// chains follows the sequence flows of a diagram.
type chains struct {
	*Diagram
	refusals []error
	count    int
}

func (c *chains) refuse(n *node, what string) {
	if len(c.refusals) < maxRefusals {
		c.refusals = append(c.refusals, refusal(n, what))
	}
}

// pools returns those that have elements. A process that is called, and is in no pool, is part of its caller.
func (d *Diagram) pools() ([]pool, error) {
	c := &chains{Diagram: d}
	participants := map[string]*node{}
	called := map[string]bool{}
	d.root.walk(func(n *node) {
		if n.kind() == "participant" {
			participants[n.reference("processRef")] = n
		} else if n.kind() == "callActivity" {
			called[n.reference("calledElement")] = true
		}
	})
	var pools []pool
	for _, process := range d.root.all("process") {
		participant := participants[process.id()]
		if len(flowNodes(process)) > 0 && (participant != nil || !called[process.id()]) {
			pools = append(pools, pool{cmp.Or(participant.label(), process.label(), cmp.Or(participant, process).id()), c.inside(process, nil)})
		}
	}
	if pools == nil {
		return nil, &Error{Line: d.root.line, Message: "the diagram has no process with elements, so there is nothing to run"}
	}
	return pools, errors.Join(c.refusals...)
}

// inside returns the elements of a process or subprocess, each followed by those that it holds.
func (c *chains) inside(container *node, above []*node) (all []visit) {
	for _, n := range c.follow(container) {
		inner := c.contents(n)
		c.count++
		if c.count > maxElements {
			c.refusals = []error{&Error{Line: n.line, Message: fmt.Sprintf("the case has more than %d elements; split it", maxElements)}}
			return nil
		}
		all = append(all, visit{node: n})
		if inner == container || slices.Contains(above, inner) {
			c.refuse(n, "calls a process that it is part of, which is a loop"+drawEachPath)
		} else if inner != nil {
			all = append(all, c.inside(inner, append(slices.Clip(above), container))...)
			all = append(all, visit{n, true})
		}
	}
	return all
}

// contents returns what holds the elements that an element stands for, or nil.
func (d *Diagram) contents(n *node) *node {
	if n.kind() == "callActivity" {
		n = d.byID[n.reference("calledElement")]
	}
	if len(flowNodes(n)) == 0 {
		return nil
	}
	return n
}

func (c *chains) follow(container *node) (chain []*node) {
	nodes := flowNodes(container)
	before := len(c.refusals)
	next, entered := c.links(container)
	for _, n := range nodes {
		if what := obstacle(n, len(next[n])); what != "" {
			c.refuse(n, what+drawEachPath)
		}
	}
	if len(c.refusals) > before || before == maxRefusals {
		return nil
	}
	slices.SortFunc(nodes, func(a, b *node) int {
		return cmp.Or(cmp.Compare(c.position(a).X, c.position(b).X), cmp.Compare(a.id(), b.id()))
	})
	start := slices.IndexFunc(nodes, func(n *node) bool { return !entered[n] && n.kind() == "startEvent" })
	if start < 0 {
		start = max(0, slices.IndexFunc(nodes, func(n *node) bool { return !entered[n] }))
	}
	seen := map[*node]bool{}
	for n := nodes[start]; n != nil; n = firstOf(next[n]) {
		if seen[n] {
			c.refuse(n, "is reached a second time, which is a loop"+drawEachPath)
			return nil
		}
		seen[n] = true
		chain = append(chain, n)
	}
	if left := slices.DeleteFunc(nodes, func(n *node) bool { return seen[n] }); len(left) > 0 {
		stray := left[max(0, slices.IndexFunc(left, func(n *node) bool { return !entered[n] }))]
		c.refuse(stray, "is not on the path from "+Title(element(chain[0]))+"; connect it, or draw one case for each path")
	}
	return chain
}

// links returns where the flows and link events of a container lead.
func (c *chains) links(container *node) (next map[*node][]*node, entered map[*node]bool) {
	next = map[*node][]*node{}
	entered = map[*node]bool{}
	own := map[string]*node{}
	caught := map[string]*node{}
	linkName := func(n *node) string { return cmp.Or(n.first("linkEventDefinition").label(), n.label()) }
	for _, n := range flowNodes(container) {
		own[n.id()] = n
		if n.kind() == "intermediateCatchEvent" && n.first("linkEventDefinition") != nil {
			caught[linkName(n)] = n
		}
	}
	for _, flow := range container.all("sequenceFlow") {
		from := own[flow.reference("sourceRef")]
		to := own[flow.reference("targetRef")]
		if from == nil || to == nil {
			c.refuse(flow, "has an end that touches no element; connect it")
		} else if !slices.Contains(next[from], to) {
			next[from] = append(next[from], to)
			entered[to] = true
		}
	}
	for _, n := range container.all("intermediateThrowEvent") {
		if to := caught[linkName(n)]; to != nil && n.first("linkEventDefinition") != nil {
			next[n] = append(next[n], to)
			entered[to] = true
		}
	}
	return next, entered
}

func obstacle(n *node, exits int) string {
	switch {
	case strings.HasSuffix(n.kind(), "Gateway"):
		return "branches or joins"
	case n.kind() == "boundaryEvent", n.attributes["triggeredByEvent"] == "true":
		return "starts a second path"
	case n.kind() == "adHocSubProcess":
		return "gives its elements no order"
	case n.first("standardLoopCharacteristics") != nil, n.first("multiInstanceLoopCharacteristics") != nil:
		return "is marked as a loop"
	case exits > 1:
		return fmt.Sprintf("splits into %d flows", exits)
	}
	return ""
}
