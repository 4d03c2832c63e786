package wsdl

import (
	"encoding/xml"
	"slices"
)

// RowMarker is an element that each repetition of a sequence has once.
type RowMarker struct {
	Name xml.Name
	// Follows says that it comes after the child that it marks the row of.
	Follows bool
}

// RowMarker returns what tells the row of a child that is optional in a repeated sequence. For any other child it is nil.
func (e *Element) RowMarker(child xml.Name) *RowMarker {
	model := e.content().model
	way := model.wayTo(child)
	for _, p := range slices.Backward(way) {
		if p.most <= 1 {
			continue
		}
		leaf := way[len(way)-1]
		markers := p.onceInEach()
		i := slices.IndexFunc(markers, func(marker *particle) bool { return model.wayTo(marker.name) != nil })
		if i < 0 || slices.Contains(markers, leaf) {
			return nil
		}
		return &RowMarker{Name: markers[i].name, Follows: markers[i].rank > leaf.rank}
	}
	return nil
}

// wayTo returns the particles down to an element, or nil unless its name has exactly one place.
func (p *particle) wayTo(name xml.Name) []*particle {
	way := []*particle{p}
	for p.name != name {
		holders := slices.DeleteFunc(slices.Clone(p.children), func(child *particle) bool { return !child.names[name] })
		if len(holders) != 1 {
			return nil
		}
		p = holders[0]
		way = append(way, p)
	}
	return way
}

// onceInEach returns the elements that every occurrence of the particle has exactly once.
func (p *particle) onceInEach() (leaves []*particle) {
	if p.name.Local != "" && p.name != wildcard {
		return []*particle{p}
	}
	if p.choice && len(p.children) > 1 {
		return nil
	}
	for _, child := range p.children {
		if child.least == 1 && child.most == 1 {
			leaves = append(leaves, child.onceInEach()...)
		}
	}
	return leaves
}
