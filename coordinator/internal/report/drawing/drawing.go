// Package drawing turns a diagram's own layout into SVG. It needs no style sheet but for
// the colours of its tones, so a page and a report can both show it.
package drawing

import (
	_ "embed"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
)

// Mark is what is known of an element.
type Mark struct {
	// State is in words. Tone is the class that colours it: good, bad, doubt, wait, busy or none.
	State, Tone string
	Link        string
	Chosen      bool
}

// Marks holds them by the ids of elements.
type Marks map[string]Mark

// tones has those that most need a look last.
var tones = []string{"none", "good", "wait", "busy", "doubt", "bad"}

var signs = map[string]string{"none": "–", "good": "✓", "wait": "…", "busy": "…", "doubt": "?", "bad": "✗"}

// Add notes a step of an element. The element leads to the first of its steps that most needs a look.
func (m Marks) Add(id string, mark Mark) {
	old, seen := m[id]
	chosen := mark.Chosen || old.Chosen
	if seen && slices.Index(tones, mark.Tone) <= slices.Index(tones, old.Tone) {
		mark = old
	}
	mark.Chosen = chosen
	if id != "" {
		m[id] = mark
	}
}

// AddStep notes a written step at its element, and at the timers that it waits for. Those have done their part once it has been sent.
func (m Marks) AddStep(step *view.Node, mark Mark) {
	m.Add(step.GetStep().GetElement().GetId(), mark)
	if step.Leaves()[0].GetTries() != nil {
		mark.State = "waited"
		mark.Tone = "good"
	}
	for _, timer := range step.GetStep().GetTimers() {
		m.Add(timer.GetId(), mark)
	}
}

//go:embed drawing.svg
var source string

var svg = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"sign": func(tone string) string { return signs[tone] }}).Parse(source))
})

// Diagram is the drawings of one file.
type Diagram [][]bpmn.Figure

// Read returns none for a text that is no diagram, or has no layout.
func Read(text string) Diagram {
	d, _ := bpmn.Read(text)
	if d == nil {
		return nil
	}
	return d.Pictures()
}

type sheet struct {
	bpmn.Box
	Shapes []shape
}

// SVG returns an element for each drawing.
func (d Diagram) SVG(marks Marks) (all []template.HTML, err error) {
	for _, figures := range d {
		s := sheet{}
		for _, f := range figures {
			s.Shapes = append(s.Shapes, newShape(f, marks[f.ID]))
		}
		s.Box = frame(s.Shapes)
		var out strings.Builder
		if err := svg().Execute(&out, s); err != nil {
			return nil, err
		}
		all = append(all, template.HTML(out.String()))
	}
	return all, nil
}

func frame(shapes []shape) bpmn.Box {
	const margin = 14
	var xs, ys []float64
	for _, s := range shapes {
		for _, p := range s.reach() {
			xs = append(xs, p.X)
			ys = append(ys, p.Y)
		}
	}
	corner := bpmn.Point{X: slices.Min(xs) - margin, Y: slices.Min(ys) - margin}
	return bpmn.Box{Point: corner, Width: slices.Max(xs) + margin - corner.X, Height: slices.Max(ys) + margin - corner.Y}
}
