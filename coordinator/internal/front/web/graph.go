package web

import (
	"fmt"
	"maps"
	"math"
	"slices"

	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// graph draws teams on an ellipse, where no cycle needs a special case. An arrow leads to the team that is depended on.
type graph struct {
	Width, Height float64
	Nodes         []*node
	Edges         []edge
}

type point struct{ X, Y float64 }

type node struct {
	Name string
	point
	Width float64
}

type edge struct {
	*catalogv1.Dependency
	Path string
}

const (
	nodeHeight  = 36
	letterWidth = 8.5
	// bow keeps the two arrows between teams that depend on each other apart.
	bow = 0.12
)

// Left is where the node's box starts.
func (n *node) Left() float64 { return -n.Width / 2 }

func newGraph(dependencies []*catalogv1.Dependency) *graph {
	g := &graph{}
	nodes := map[string]*node{}
	widest := 0.0
	for _, d := range dependencies {
		for _, name := range []string{d.GetTeam(), d.GetOn()} {
			nodes[name] = &node{Name: name, Width: 32 + letterWidth*float64(len(name))}
			widest = max(widest, nodes[name].Width)
		}
	}
	n := float64(len(nodes))
	across := max(190, n*widest/5)
	down := max(100, n*nodeHeight/2)
	if n < 3 {
		down = 20
	}
	g.Width = 2*across + widest + 8
	g.Height = 2*down + nodeHeight + 8
	for i, name := range slices.Sorted(maps.Keys(nodes)) {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / n)
		nodes[name].point = point{math.Round(g.Width/2 - across*cos), math.Round(g.Height/2 - down*sin)}
		g.Nodes = append(g.Nodes, nodes[name])
	}
	for _, d := range dependencies {
		from := nodes[d.GetTeam()]
		to := nodes[d.GetOn()]
		via := point{(from.X+to.X)/2 + bow*(to.Y-from.Y), (from.Y+to.Y)/2 - bow*(to.X-from.X)}
		start := from.border(via)
		end := to.border(via)
		g.Edges = append(g.Edges, edge{d, fmt.Sprintf("M%.0f %.0fQ%.0f %.0f %.0f %.0f", start.X, start.Y, via.X, via.Y, end.X, end.Y)})
	}
	return g
}

// border returns where a line from the node's middle towards a point leaves its box, with a small gap.
func (n *node) border(towards point) point {
	dx := towards.X - n.X
	dy := towards.Y - n.Y
	share := min((n.Width/2+4)/math.Abs(dx), (nodeHeight/2+4)/math.Abs(dy))
	return point{n.X + dx*share, n.Y + dy*share}
}
