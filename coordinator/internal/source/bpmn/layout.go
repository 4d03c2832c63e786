package bpmn

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Point is a place in the picture.
type Point struct{ X, Y float64 }

// Box is an area of the picture.
type Box struct {
	Point
	Width, Height float64
}

// Figure is a shape or a line, as the diagram's own layout has it.
type Figure struct {
	// Kind is BPMN's word, such as sendTask. Trigger is an event's, such as timer.
	ID, Kind, Trigger, Name string
	Box                     Box
	// Label is empty unless the layout says where the name stands.
	Label Box
	// Points is nil for a shape.
	Points []Point
	// Open is for a pool or subprocess whose elements are drawn in it.
	Open bool
}

func number(n *node, attribute string) float64 {
	const far = 1e6
	value, err := strconv.ParseFloat(strings.TrimSpace(n.attributes[attribute]), 64)
	if err != nil || math.IsNaN(value) {
		return 0
	}
	return max(-far, min(value, far))
}

func box(holder *node) Box {
	bounds := holder.first("Bounds")
	if bounds == nil {
		return Box{}
	}
	return Box{Point{number(bounds, "x"), number(bounds, "y")}, number(bounds, "width"), number(bounds, "height")}
}

func waypoints(edge *node) (points []Point) {
	for _, p := range edge.all("waypoint") {
		points = append(points, Point{number(p, "x"), number(p, "y")})
	}
	return points
}

// position returns the middle of an element's upper edge.
func (d *Diagram) position(n *node) Point {
	b := box(d.places[n.id()])
	return Point{b.X + b.Width/2, b.Y}
}

// Pictures returns the figures of each drawing in the file, the largest shapes first.
func (d *Diagram) Pictures() (pictures [][]Figure) {
	for _, drawing := range d.root.all("BPMNDiagram") {
		var figures []Figure
		drawing.walk(func(place *node) {
			if n := d.byID[place.reference("bpmnElement")]; n != nil && (place.first("Bounds") != nil || waypoints(place) != nil) {
				figures = append(figures, d.figure(n, place))
			}
		})
		slices.SortStableFunc(figures, func(a, b Figure) int { return cmp.Compare(b.Box.Width*b.Box.Height, a.Box.Width*a.Box.Height) })
		if figures != nil {
			pictures = append(pictures, figures)
		}
	}
	return pictures
}

func (d *Diagram) figure(n, place *node) Figure {
	f := Figure{
		ID: n.id(), Kind: n.kind(), Name: n.label(), Box: box(place), Label: box(place.first("BPMNLabel")), Points: waypoints(place),
		Open: d.isOpenPool(n) || n.kind() == "lane" || place.attributes["isExpanded"] == "true" && len(flowNodes(n)) > 0,
	}
	for _, child := range n.children {
		if trigger, ok := strings.CutSuffix(child.kind(), "EventDefinition"); ok {
			f.Trigger = trigger
		} else if child.kind() == "text" {
			f.Name = strings.Join(strings.Fields(child.text.String()), " ")
		}
	}
	return f
}
