package wsdl

import (
	"cmp"
	"encoding/xml"
	"maps"
	"slices"
)

// A search for an order gives up after this many tries, and as many more for each element.
const (
	baseTries       = 10_000
	triesPerElement = 20
)

// wildcard stands for each name that a type does not declare.
var wildcard = xml.Name{Local: "*"}

// particle is part of a content model: an element, or a sequence or choice of particles.
type particle struct {
	// name is empty for a group. rank is an element's place in the schema.
	name xml.Name
	rank int

	choice      bool
	children    []*particle
	least, most int
	// hollow says that an occurrence may have no element in it.
	hollow bool
	// names holds those of all the elements in it.
	names map[xml.Name]bool
}

func group(choice bool, least, most int, children []*particle) *particle {
	p := &particle{choice: choice, children: children, least: least, most: most, names: map[xml.Name]bool{}}
	optional := 0
	for _, child := range children {
		maps.Copy(p.names, child.names)
		if child.satisfiedBy(0) {
			optional++
		}
	}
	p.hollow = optional == len(children) || choice && optional > 0
	return p
}

func (p *particle) satisfiedBy(occurrences int) bool { return p.hollow || occurrences >= p.least }

// agenda lists the particles that are still to come, each with how often it has occurred.
type agenda struct {
	*particle
	occurred int
	next     *agenda
}

func (a *agenda) hasRoomFor(name xml.Name) bool {
	for ; a != nil; a = a.next {
		if a.occurred < a.most && a.names[name] {
			return true
		}
	}
	return false
}

// move is an element that may come next, with what is left after it.
type move struct {
	*particle
	rest *agenda
}

// Occurrence is an element that is to be written. Its position among those of its name counts from 1.
type Occurrence struct {
	Name     xml.Name
	Position int
}

// Order returns the indexes of an element's children, in an order that its type allows.
// Where it allows several, children with the same position stay together, as a row of a table.
// If required children are missing, the others still get their places. If none fits, they come as they are declared.
func (e *Element) Order(children []Occurrence) []int {
	c := e.content()
	byPosition := make([]int, len(children))
	for i := range children {
		byPosition[i] = i
	}
	slices.SortStableFunc(byPosition, func(a, b int) int { return children[a].Position - children[b].Position })
	// Where a row has an empty cell, insisting on a required element would take it from the next row.
	if !hasGaps(children) {
		if order, found := arrange(c.model, children, byPosition, true); found {
			return order
		}
	}
	if order, found := arrange(c.model, children, byPosition, false); found {
		return order
	}
	rank := func(i int) int {
		at := slices.IndexFunc(c.declared, func(d *Element) bool { return d.Name == children[i].Name && !d.Attribute })
		if at < 0 {
			return len(c.declared)
		}
		return at
	}
	slices.SortStableFunc(byPosition, func(a, b int) int { return rank(a) - rank(b) })
	return byPosition
}

func hasGaps(children []Occurrence) bool {
	counts := map[xml.Name]int{}
	for _, child := range children {
		counts[child.Name]++
	}
	return slices.ContainsFunc(children, func(child Occurrence) bool { return child.Position > counts[child.Name] })
}

// search tries orders depth first.
type search struct {
	children []Occurrence
	// waiting holds the children that have no place yet, by name.
	waiting map[xml.Name][]int
	order   []int
	// strict lets no required particle be passed over.
	strict bool
	tries  int
}

func arrange(model *particle, children []Occurrence, byPosition []int, strict bool) (order []int, found bool) {
	s := &search{children: children, waiting: map[xml.Name][]int{}, strict: strict, tries: baseTries + triesPerElement*len(children)}
	for _, i := range byPosition {
		name := children[i].Name
		if !model.names[name] {
			name = wildcard
		}
		s.waiting[name] = append(s.waiting[name], i)
	}
	found = s.complete(&agenda{particle: model})
	return s.order, found
}

func (s *search) complete(a *agenda) bool {
	s.tries--
	if s.tries < 0 {
		return false
	}
	for name, queue := range s.waiting {
		if len(queue) > 0 && !a.hasRoomFor(name) {
			return false
		}
	}
	moves, mayEnd := s.movesBefore(a, nil)
	if len(s.order) == len(s.children) {
		return mayEnd
	}
	position := func(m move) int { return s.children[s.waiting[m.name][0]].Position }
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Or(position(a)-position(b), a.rank-b.rank) })
	for _, m := range moves {
		queue := s.waiting[m.name]
		s.waiting[m.name] = queue[1:]
		s.order = append(s.order, queue[0])
		if s.complete(m.rest) {
			return true
		}
		s.waiting[m.name] = queue
		s.order = s.order[:len(s.order)-1]
	}
	return false
}

// movesBefore returns the moves into the particles from a up to end, and whether all of those may be passed over.
func (s *search) movesBefore(a, end *agenda) (moves []move, passed bool) {
	for ; a != end; a = a.next {
		moves = append(moves, s.enter(a)...)
		if s.strict && !a.satisfiedBy(a.occurred) {
			return moves, false
		}
	}
	return moves, true
}

// enter returns the moves that begin another occurrence of an agenda's first particle.
func (s *search) enter(a *agenda) (moves []move) {
	if a.occurred >= a.most {
		return nil
	}
	after := &agenda{a.particle, a.occurred + 1, a.next}
	if len(s.waiting[a.name]) > 0 {
		return []move{{a.particle, after}}
	}
	if a.choice {
		for _, child := range a.children {
			moves = append(moves, s.enter(&agenda{particle: child, next: after})...)
		}
		return moves
	}
	inside := after
	for _, child := range slices.Backward(a.children) {
		inside = &agenda{particle: child, next: inside}
	}
	moves, _ = s.movesBefore(inside, after)
	return moves
}
