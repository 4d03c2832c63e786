package drawing

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
)

// SVG does not wrap text, so lines are broken by the mean width of a letter.
const letterWidth, lineHeight = 6.4, 14

// label is a name, centred on a point.
type label struct {
	bpmn.Point
	Lines   []line
	Upright bool
}

type line struct {
	Y    float64
	Text string
}

// wrap cuts a name that needs more than some lines. The shape's tooltip has all of it.
func wrap(name string, at bpmn.Point, width float64, most int) label {
	var texts []string
	for state := -1; name != ""; {
		var word string
		word, name, _, state = uniseg.FirstLineSegmentInString(name, state)
		switch last := len(texts) - 1; {
		case last >= 0 && letterWidth*float64(uniseg.StringWidth(strings.TrimSpace(texts[last]+word))) <= width:
			texts[last] += word
		case len(texts) == most:
			texts[last] = strings.TrimSpace(texts[last]) + "…"
			name = ""
		default:
			texts = append(texts, word)
		}
	}
	l := label{Point: at}
	for i, text := range texts {
		l.Lines = append(l.Lines, line{at.Y + lineHeight*(float64(i)-float64(len(texts)-1)/2), strings.TrimSpace(text)})
	}
	return l
}

func inside(name string, b bpmn.Box) label {
	return wrap(name, middle(b), b.Width-6, max(1, int(b.Height/lineHeight)))
}

func upright(name string, b bpmn.Box) label {
	l := wrap(name, middle(b), b.Height-6, max(1, int(b.Width/lineHeight)))
	l.Upright = true
	return l
}

// beside puts a name where the layout says, or else under its shape or over its line.
func beside(f bpmn.Figure) label {
	const width, most = 96, 5
	at := middle(f.Label)
	if n := len(f.Points); f.Label.Width == 0 && n > 0 {
		a := f.Points[(n-1)/2]
		b := f.Points[n/2]
		at = bpmn.Point{X: (a.X + b.X) / 2, Y: (a.Y+b.Y)/2 - lineHeight/2}
	} else if f.Label.Width == 0 {
		lines := len(wrap(f.Name, at, width, most).Lines)
		at = bpmn.Point{X: middle(f.Box).X, Y: f.Box.Y + f.Box.Height + 4 + float64(lines)*lineHeight/2}
	}
	return wrap(f.Name, at, max(width, f.Label.Width), most)
}

func (l label) reach() (points []bpmn.Point) {
	for _, line := range l.Lines {
		if half := float64(uniseg.StringWidth(line.Text)) * letterWidth / 2; !l.Upright {
			points = append(points, bpmn.Point{X: l.X - half, Y: line.Y}, bpmn.Point{X: l.X + half, Y: line.Y})
		}
	}
	return points
}
