package bpmn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// event is one thing that happens in a pool: an element, or its sending or receiving of one message.
type event struct {
	pool    string
	element *node
	// flow is nil for an element that has no message.
	flow  *node
	sends bool
	// system is the collapsed pool at the other end of the flow, or nil.
	system *node
	at     Point
	// leaving marks the event at the end of a subprocess, where its own checks run.
	leaving bool
}

// events returns those of each pool. An element sends before it receives, unless it is there to receive.
func (d *Diagram) events(pools []pool) ([][]*event, error) {
	touching, err := d.messageFlows()
	if err != nil {
		return nil, err
	}
	var all [][]*event
	for _, p := range pools {
		var events []*event
		for _, v := range p.elements {
			n := v.node
			if v.leaving {
				if written, _ := writtenSteps(n); slices.ContainsFunc(written, step.isCheck) {
					events = append(events, &event{pool: p.name, element: n, at: events[len(events)-1].at, leaving: true})
				}
				continue
			}
			events = append(events, d.eventsOf(p, n, touching[n])...)
		}
		all = append(all, events)
	}
	return all, nil
}

// eventsOf returns an event for each message flow of an element, in order, or a single one if it has no flow.
func (d *Diagram) eventsOf(p pool, n *node, flows []*node) []*event {
	if len(flows) == 0 {
		return []*event{{pool: p.name, element: n, at: d.position(n)}}
	}
	var events []*event
	for _, flow := range flows {
		events = append(events, d.messageEvent(p, n, flow))
	}
	receivesFirst := slices.Contains([]string{"receiveTask", "startEvent", "intermediateCatchEvent"}, n.kind())
	rank := func(e *event) int {
		if e.sends == receivesFirst {
			return 1
		}
		return 0
	}
	slices.SortFunc(events, func(a, b *event) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.at.X, b.at.X), cmp.Compare(a.flow.id(), b.flow.id()))
	})
	return events
}

// messageEvent returns the event in which an element sends or receives along a flow.
func (d *Diagram) messageEvent(p pool, n, flow *node) *event {
	e := &event{pool: p.name, element: n, flow: flow, sends: flow.reference("sourceRef") == n.id(), at: d.position(n)}
	points := waypoints(d.places[flow.id()])
	other := d.byID[flow.reference("sourceRef")]
	ownEnd := len(points) - 1
	if e.sends {
		other = d.byID[flow.reference("targetRef")]
		ownEnd = 0
	}
	if other.kind() == "participant" && len(flowNodes(d.byID[other.reference("processRef")])) == 0 {
		e.system = other
	}
	if points != nil {
		e.at.X = points[ownEnd].X
	}
	return e
}

func (d *Diagram) messageFlows() (touching map[*node][]*node, err error) {
	touching = map[*node][]*node{}
	for _, collaboration := range d.root.all("collaboration") {
		for _, flow := range collaboration.all("messageFlow") {
			from := d.byID[flow.reference("sourceRef")]
			to := d.byID[flow.reference("targetRef")]
			switch {
			case from == nil || to == nil || from == to:
				return nil, refusal(flow, "has an end that touches no other element; connect it")
			case d.isOpenPool(from), d.isOpenPool(to):
				return nil, refusal(flow, "ends at the edge of a pool that has elements; connect it to the element that sends or receives it")
			}
			touching[from] = append(touching[from], flow)
			touching[to] = append(touching[to], flow)
		}
	}
	return touching, nil
}

func (d *Diagram) isOpenPool(n *node) bool {
	return n.kind() == "participant" && len(flowNodes(d.byID[n.reference("processRef")])) > 0
}

// merger puts the events of all pools in one order.
type merger struct {
	queues [][]*event
	sent   map[*node]bool
	// unanswered counts the messages that a collapsed pool has got beyond those it has sent. It has no entry before the first.
	unanswered map[*node]int
	// note says where the flows first left the order open.
	note string
}

// next takes the event that is leftmost in the picture, of those that the flows allow. It returns nil at the end.
func (m *merger) next() (*event, error) {
	var heads []*event
	for _, queue := range m.queues {
		heads = append(heads, queue[:min(len(queue), 1)]...)
	}
	slices.SortFunc(heads, func(a, b *event) int {
		return cmp.Or(cmp.Compare(a.at.X, b.at.X), cmp.Compare(a.at.Y, b.at.Y), cmp.Compare(a.element.id(), b.element.id()))
	})
	receives := func(e *event) bool { return e.flow != nil && !e.sends }
	ready := slices.DeleteFunc(slices.Clone(heads), func(e *event) bool { return receives(e) && e.system == nil && !m.sent[e.flow] })
	switch {
	case len(heads) == 0:
		return nil, nil
	case len(ready) == 0:
		return nil, refusal(heads[0].element, "waits for a message that can only be sent after it; no order fits the flows")
	}
	if i := slices.IndexFunc(ready, func(e *event) bool { return e.flow == nil && isMarker(e.element) }); i >= 0 {
		return m.take(ready[i]), nil
	}
	// A collapsed pool seldom speaks before it is spoken to.
	chosen := ready[max(0, slices.IndexFunc(ready, func(e *event) bool {
		_, addressed := m.unanswered[e.system]
		return !receives(e) || e.system == nil || addressed
	}))]
	due := func(e *event) bool { return !receives(e) || e.system == nil || m.unanswered[e.system] > 0 }
	if i := slices.IndexFunc(ready, func(e *event) bool { return e != chosen && (due(e) || !due(chosen)) }); i >= 0 && m.note == "" {
		m.note = fmt.Sprintf("the flows leave the order across pools open, first between %s and %s; the steps follow the picture from left to right",
			Title(element(chosen.element)), Title(element(ready[i].element)))
	}
	return m.take(chosen), nil
}

func (m *merger) take(e *event) *event {
	i := slices.IndexFunc(m.queues, func(queue []*event) bool { return len(queue) > 0 && queue[0] == e })
	m.queues[i] = m.queues[i][1:]
	if e.sends {
		m.sent[e.flow] = true
	}
	if e.system != nil && e.sends {
		m.unanswered[e.system]++
	} else if m.unanswered[e.system] > 0 {
		m.unanswered[e.system]--
	}
	return e
}

// sequence returns all events in the order in which they run, and a note if that was a choice.
func (d *Diagram) sequence() (all []*event, note string, err error) {
	pools, err := d.pools()
	if err != nil {
		return nil, "", err
	}
	m := &merger{sent: map[*node]bool{}, unanswered: map[*node]int{}}
	m.queues, err = d.events(pools)
	if err != nil {
		return nil, "", err
	}
	for {
		e, err := m.next()
		if e == nil {
			return all, m.note, err
		}
		all = append(all, e)
	}
}

// isMarker says whether an element only marks a place on the path.
func isMarker(n *node) bool {
	defined := slices.ContainsFunc(n.children, func(child *node) bool {
		return strings.Contains(strings.ToLower(child.kind()), "eventdefinition") && child.kind() != "terminateEventDefinition"
	})
	if written, err := writtenSteps(n); err != nil || written != nil {
		return false
	}
	if n.first("linkEventDefinition") != nil {
		return true
	}
	return (n.kind() == "startEvent" || n.kind() == "endEvent") && !defined
}
