package drawing_test

import (
	"encoding/xml"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/drawing"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/testbed"
)

type group struct {
	Element string   `xml:"data-element,attr"`
	Class   string   `xml:"class,attr"`
	Link    string   `xml:"href,attr"`
	Title   string   `xml:"title"`
	Lines   []string `xml:"text>tspan"`
}

type picture struct {
	Plain  []group `xml:"g"`
	Linked []group `xml:"a"`
}

func draw(t *testing.T, source string, marks drawing.Marks) (p picture) {
	all, err := drawing.Read(source).SVG(marks)
	require.NoError(t, err)
	require.NotEmpty(t, all)
	require.NotRegexp(t, `NaN|Inf\b|ZgotmplZ|%!`, string(all[0]))
	require.NoError(t, xml.Unmarshal([]byte(all[0]), &p))
	return p
}

func TestEveryExportIsDrawn(t *testing.T) {
	for _, path := range testbed.Cases(t, "bpmn", "*.bpmn") {
		source, err := text.ReadFile(path)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, len(draw(t, source, nil).Plain), 5, filepath.Base(path))
	}
}

func TestAnElementLeadsToTheStepThatMostNeedsALook(t *testing.T) {
	const name = `</text><script>alert(1)</script> and a name that is much too long for a shape as small as this one`
	source := `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process><task id="t" name="` + strings.ReplaceAll(name, "<", "&lt;") + `"/></process>
		<BPMNDiagram><BPMNShape bpmnElement="t"><Bounds x="NaN" y="1e400" width="100" height="45"/></BPMNShape></BPMNDiagram></definitions>`
	marks := drawing.Marks{}
	for i, tone := range []string{"good", "bad", "bad", "none"} {
		marks.Add("t", drawing.Mark{State: "is " + tone, Tone: tone, Link: "#" + strings.Repeat("i", i)})
	}
	task := draw(t, source, marks).Linked[0]
	assert.Equal(t, group{Element: "t", Class: "bad", Link: "#i", Title: `"` + name + `" (t): is bad`, Lines: task.Lines}, task)
	require.Len(t, task.Lines, 3)
	assert.Contains(t, task.Lines[2], "…")

	assert.Empty(t, drawing.Read("not XML"))
}
