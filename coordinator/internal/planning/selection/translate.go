package selection

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Translation is the Gherkin that a file stands for. The lines of its scenarios are those of that Gherkin.
type Translation struct {
	Gherkin string
	// Elements holds, by line, the element of a diagram that it came from.
	Elements map[int]*recordv1.Element
	// Timers holds, by line, those of a diagram that a step waits for.
	Timers map[int][]*recordv1.Element
	Notes  []Note
}

// Note is something to know about a file that can run.
type Note struct {
	URI  string
	Line int
	// Kind names it for programs. Warning is false for what needs no change.
	Kind, Message string
	Warning       bool
}

func (n Note) String() string {
	if IsDiagram(n.URI) {
		return n.URI + ": " + n.Message
	}
	return fmt.Sprintf("%s:%d: %s", n.URI, n.Line, n.Message)
}

// translators holds, by extension, the readers of the files that are not Gherkin. Their errors join [*gherkin.Error].
var translators = map[string]func(File, Filter) (Translation, error){".bpmn": fromDiagram, ".cdt": fromModel, ".pict": fromModel}

// Extensions holds those of the files of scenarios.
var Extensions = append([]string{".feature"}, slices.Sorted(maps.Keys(translators))...)

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// HoldsScenarios says whether a file's name is that of a file of scenarios.
func HoldsScenarios(path string) bool { return slices.Contains(Extensions, extension(path)) }

// IsFeature says whether a file's name is that of a feature file.
func IsFeature(path string) bool { return extension(path) == ".feature" }

// IsDiagram says whether a file's name is that of a diagram.
func IsDiagram(path string) bool { return extension(path) == ".bpmn" }

func fromDiagram(file File, filter Filter) (Translation, error) {
	diagram, err := bpmn.Read(file.Text)
	if err != nil {
		return Translation{}, diagramFaults(file, err)
	}
	c, err := diagram.Case(file.URI, slices.Compact(slices.Sorted(slices.Values(filter.Mappings))))
	if err != nil {
		return Translation{}, diagramFaults(file, err)
	}
	t := Translation{Gherkin: c.Gherkin, Elements: c.Elements, Timers: c.Timers}
	if c.Note != "" {
		t.Notes = []Note{{URI: file.URI, Line: 1, Kind: "open-order", Message: c.Note}}
	}
	return t, nil
}

func diagramFaults(file File, err error) error {
	all := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		all = joined.Unwrap()
	}
	var faults []*gherkin.Error
	for _, one := range all {
		if fault, ok := errors.AsType[*bpmn.Error](one); ok {
			faults = append(faults, &gherkin.Error{URI: file.URI, Line: fault.Line, Column: 1, Message: fault.Message, Element: fault.Element})
		}
	}
	gherkin.NameInvisible(faults, text.Lines(file.Text))
	return gherkin.Join(faults)
}
