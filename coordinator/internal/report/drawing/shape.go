package drawing

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// shape is a figure as paths and lines of text.
type shape struct {
	bpmn.Figure
	Mark
	Title, Outline, Dashes string
	Weight                 float64
	// Detail is drawn in thin lines, and Solid is filled.
	Detail, Solid string
	Text          label
	// Corner is where the sign of its state stands.
	Corner bpmn.Point
}

// band is the width of the strip that holds a pool's name.
const band = 30

func newShape(f bpmn.Figure, mark Mark) shape {
	b := f.Box
	s := shape{Figure: f, Mark: mark, Title: bpmn.Title(&recordv1.Element{Id: f.ID, Name: f.Name}), Weight: 1.5, Corner: bpmn.Point{X: b.X + b.Width - 3, Y: b.Y + 3}}
	switch {
	case f.Points != nil:
		s.edge()
	case f.Kind == "participant" || f.Kind == "lane":
		s.pool()
	case strings.HasSuffix(f.Kind, "Event"):
		s.event()
	case strings.HasSuffix(f.Kind, "Gateway"):
		s.gateway()
	case f.Kind == "textAnnotation":
		s.Detail = fmt.Sprintf("M%g %gh-12v%gh12", b.X+12, b.Y, b.Height)
		s.Text = inside(f.Name, b)
	case f.Kind == "group":
		s.Outline = rounded(b, 10)
		s.Dashes = "8 4 1 4"
		s.Weight = 1
	case strings.HasPrefix(f.Kind, "data"):
		s.Outline = rounded(b, 2)
		s.Text = beside(f)
	default:
		s.activity()
	}
	return s
}

func middle(b bpmn.Box) bpmn.Point { return bpmn.Point{X: b.X + b.Width/2, Y: b.Y + b.Height/2} }

func rounded(b bpmn.Box, r float64) string {
	w := b.Width - 2*r
	h := b.Height - 2*r
	return fmt.Sprintf("M%[2]g %[3]gh%[4]gq%[1]g 0 %[1]g %[1]gv%[5]gq0 %[1]g -%[1]g %[1]gh%[6]gq-%[1]g 0 -%[1]g -%[1]gv%[7]gq0 -%[1]g %[1]g -%[1]gz", r, b.X+r, b.Y, w, h, -w, -h)
}

func circle(c bpmn.Point, r float64) string {
	return fmt.Sprintf("M%[2]g %[3]ga%[1]g %[1]g 0 1 0 %[4]g 0a%[1]g %[1]g 0 1 0 %[5]g 0z", r, c.X-r, c.Y, 2*r, -2*r)
}

func envelope(c bpmn.Point) string { return fmt.Sprintf("M%g %gh16v11h-16zl8 6l8 -6", c.X-8, c.Y-5.5) }

func (s *shape) pool() {
	b := s.Box
	s.Outline = rounded(b, 0)
	s.Weight = 1
	switch {
	case !s.Open && b.Width >= b.Height:
		s.Text = inside(s.Name, b)
	case !s.Open:
		s.Text = upright(s.Name, b)
	case b.Width >= b.Height:
		s.Text = upright(s.Name, bpmn.Box{Point: b.Point, Width: band, Height: b.Height})
		if s.Kind == "participant" {
			s.Detail = fmt.Sprintf("M%g %gv%g", b.X+band, b.Y, b.Height)
		}
	default:
		s.Text = inside(s.Name, bpmn.Box{Point: b.Point, Width: b.Width, Height: band})
		if s.Kind == "participant" {
			s.Detail = fmt.Sprintf("M%g %gh%g", b.X, b.Y+band, b.Width)
		}
	}
}

func (s *shape) event() {
	c := middle(s.Box)
	r := s.Box.Width / 2
	s.Outline = circle(c, r)
	s.Text = beside(s.Figure)
	if s.Kind == "endEvent" {
		s.Weight = 3.5
	} else if s.Kind != "startEvent" {
		s.Detail = circle(c, r-3)
	}
	switch s.Trigger {
	case "timer":
		s.Detail += circle(c, r-8) + fmt.Sprintf("M%g %gv7h5", c.X, c.Y-7)
	case "message":
		s.Detail += envelope(c)
	}
}

func (s *shape) gateway() {
	c := middle(s.Box)
	w := s.Box.Width / 2
	h := s.Box.Height / 2
	s.Outline = fmt.Sprintf("M%g %gl%g %gl%g %gl%g %gz", c.X, c.Y-h, w, h, -w, h, -w, -h)
	s.Text = beside(s.Figure)
	s.Detail = cmp.Or(map[string]string{
		"exclusiveGateway": fmt.Sprintf("M%g %gl14 14m0 -14l-14 14", c.X-7, c.Y-7), "parallelGateway": fmt.Sprintf("M%g %gv20m-10 -10h20", c.X, c.Y-10),
	}[s.Kind], circle(c, 9))
}

func (s *shape) activity() {
	b := s.Box
	s.Outline = rounded(b, 10)
	s.Text = inside(s.Name, b)
	switch {
	case s.Open:
		s.Text = inside(s.Name, bpmn.Box{Point: b.Point, Width: b.Width, Height: band})
	case s.Kind == "sendTask":
		s.Solid = fmt.Sprintf("M%g %gh16l-8 6zm0 1.5l8 6l8 -6v9.5h-16z", b.X+7, b.Y+6)
	case s.Kind == "receiveTask":
		s.Detail = envelope(bpmn.Point{X: b.X + 15, Y: b.Y + 11.5})
	case !strings.HasSuffix(strings.ToLower(s.Kind), "task"):
		s.Detail = fmt.Sprintf("M%g %gh12v12h-12zm6 2v8m-4 -4h8", middle(b).X-6, b.Y+b.Height-12)
	}
	if s.Kind == "callActivity" {
		s.Weight = 3.5
	}
}

func (s *shape) edge() {
	s.Outline = "M"
	s.Text = beside(s.Figure)
	s.Weight = 1.2
	for _, p := range s.Points {
		s.Outline += fmt.Sprintf("%g %g ", p.X, p.Y)
	}
	tip := s.Points[len(s.Points)-1]
	before := s.Points[max(0, len(s.Points)-2)]
	angle := math.Atan2(before.Y-tip.Y, before.X-tip.X)
	barb := func(turn float64) string {
		return fmt.Sprintf("L%.1f %.1f", tip.X+10*math.Cos(angle+turn), tip.Y+10*math.Sin(angle+turn))
	}
	head := fmt.Sprintf("M%g %g", tip.X, tip.Y) + barb(-0.4) + barb(0.4)
	s.Corner = tip
	switch s.Kind {
	case "sequenceFlow":
		s.Solid = head + "z"
	case "messageFlow":
		s.Dashes = "7 5"
		s.Detail = head + "z" + circle(s.Points[0], 3.5)
	default:
		s.Dashes = "1.5 4"
	}
}

// reach returns points that the frame must hold.
func (s shape) reach() []bpmn.Point {
	points := s.Points
	if points == nil {
		points = []bpmn.Point{s.Box.Point, {X: s.Box.X + s.Box.Width, Y: s.Box.Y + s.Box.Height}}
	}
	return append(s.Text.reach(), points...)
}
