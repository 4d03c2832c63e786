package web

import (
	"cmp"
	"fmt"
	"html/template"
	"path"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/drawing"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

// diagramStep is a line of the Gherkin that a diagram stands for.
type diagramStep struct {
	*catalogv1.Line
	Text, State string
}

func reviewState(line *catalogv1.Line) string {
	switch worst := cmp.Or(line.GetFindings()...); {
	case worst.GetKind() == "undefined" || worst.GetKind() == "ambiguous":
		return worst.GetKind()
	case line.GetOffline():
		return "offline"
	default:
		return cmp.Or(worst.GetSeverity(), "owned")
	}
}

// diagram shows a stored diagram, checked against the catalog.
func (s *site) diagram(v *visit, latest *apiv1.Revision) error {
	file := &apiv1.File{Path: latest.GetPath(), Text: s.revision(v, latest.GetPath(), latest.GetNumber()).GetText()}
	mappings := config.List{config.Text(v.Query("mappings"))}.Split()
	review := ask(v, s.api.Catalog.ReviewFile, &apiv1.ReviewFileRequest{Project: v.Project, Environment: v.Query("env"), File: file, Mappings: mappings})
	texts := strings.Split(review.GetGherkin(), "\n")
	marks := drawing.Marks{}
	var steps []diagramStep
	var findings []*catalogv1.Finding
	for _, line := range review.GetLines() {
		if line.GetElement() != nil {
			step := diagramStep{line, strings.TrimSpace(texts[line.GetNumber()-1]), reviewState(line)}
			steps = append(steps, step)
			for _, e := range append(line.GetTimers(), line.GetElement()) {
				marks.Add(e.GetId(), drawing.Mark{State: step.State, Tone: lookOf(step.State).Tone, Link: fmt.Sprint("#L", line.GetNumber())})
			}
		}
		for _, f := range line.GetFindings() {
			if f.GetElement() == nil || line.GetElement() == nil {
				marks.Add(f.GetElement().GetId(), drawing.Mark{State: f.GetSeverity(), Tone: lookOf(f.GetSeverity()).Tone, Link: "#problems"})
				findings = append(findings, f)
			}
		}
	}
	pictures, err := drawing.Read(file.GetText()).SVG(marks)
	v.note(err)
	v.Script = "diagram"
	return v.show("diagram", path.Base(file.GetPath()), data{
		"Path": file.GetPath(), "Above": above(file.GetPath()), "Revision": latest, "Environments": s.environments(v),
		"Pictures": pictures, "Steps": steps, "Findings": findings, "Review": review,
		"Submit": &apiv1.SubmitRunRequest{
			Project: v.Project, Selection: &apiv1.Selection{Paths: []string{file.GetPath()}, Mappings: mappings}, Settings: &apiv1.Settings{Environment: v.Query("env")},
		},
	})
}

// results draws a scenario's diagram, coloured by its steps.
func results(v *visit, diagram string, steps []*step) []template.HTML {
	marks := drawing.Marks{}
	for _, s := range steps {
		position := s.Decisive().Position
		link := fmt.Sprint(v.With("step", position, "tab", ""), "#step-", position)
		marks.AddStep(s.Node, drawing.Mark{State: s.State, Tone: lookOf(s.State).Tone, Link: link, Chosen: s.holdsChosen()})
	}
	pictures, err := drawing.Read(diagram).SVG(marks)
	v.note(err)
	return pictures
}
