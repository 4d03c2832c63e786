package selection

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/read/bpmn"
	"github.com/stepmesh/stepmesh/coordinator/internal/read/gherkin"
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

// IsDiagram says whether a file's name is that of a diagram.
func IsDiagram(path string) bool { return extension(path) == ".bpmn" }

func fromDiagram(file File, filter Filter) (Translation, error) {
	diagram, err := bpmn.Read(file.Text)
	if err != nil {
		return Translation{}, diagramFaults(file.URI, err)
	}
	c, err := diagram.Case(file.URI, slices.Compact(slices.Sorted(slices.Values(filter.Mappings))))
	if err != nil {
		return Translation{}, diagramFaults(file.URI, err)
	}
	t := Translation{Gherkin: c.Gherkin, Elements: c.Elements, Timers: c.Timers}
	if c.Note != "" {
		t.Notes = []Note{{URI: file.URI, Line: 1, Kind: "open-order", Message: c.Note}}
	}
	return t, nil
}

func diagramFaults(uri string, err error) error {
	all := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		all = joined.Unwrap()
	}
	var faults []*gherkin.Error
	for _, one := range all {
		if fault, ok := errors.AsType[*bpmn.Error](one); ok {
			faults = append(faults, &gherkin.Error{URI: uri, Line: fault.Line, Column: 1, Message: fault.Message, Element: fault.Element})
		}
	}
	return gherkin.Join(faults)
}

// parsed is a file of any kind, which has either a document or faults.
type parsed struct {
	document *gherkin.Document
	source   *recordv1.Source
	notes    []Note
	faults   []*gherkin.Error
}

// parseAll yields each file's position and content in order, and parses a few ahead on the other cores.
func parseAll(files []File, filter Filter) iter.Seq2[int, parsed] {
	return func(yield func(int, parsed) bool) {
		var ahead []func() parsed
		for i := range files {
			for _, file := range files[i+len(ahead) : min(i+runtime.GOMAXPROCS(0), len(files))] {
				result := sync.OnceValue(func() parsed { return parse(file, filter) })
				ahead = append(ahead, result)
				go func() {
					// The caller meets a panic again, where it ends one request and not a whole coordinator.
					defer func() { _ = recover() }()
					result()
				}()
			}
			if !yield(i, ahead[0]()) {
				return
			}
			ahead = ahead[1:]
		}
	}
}

func parse(file File, filter Filter) parsed {
	t, source := Translation{Gherkin: file.Text}, &recordv1.Source{Uri: file.URI, Text: file.Text}
	if translate := translators[extension(file.URI)]; translate != nil {
		var err error
		if t, err = translate(file, filter); err != nil {
			return parsed{faults: gherkin.Errors(err)}
		}
		source.Gherkin = t.Gherkin
	}
	d, err := gherkin.Parse(file.URI, t.Gherkin)
	if err != nil {
		faults := gherkin.Errors(err)
		for _, fault := range faults {
			if e := t.Elements[fault.Line]; e != nil {
				fault.Line, fault.Column, fault.Element, fault.Message = 1, 1, e, "in the documentation of "+bpmn.Title(e)+": "+fault.Message
			}
		}
		return parsed{faults: faults}
	}
	for _, scenario := range d.Scenarios {
		// It is a third of a large selection's memory, and reports read the file again.
		scenario.Pickle = nil
		for _, step := range scenario.Plan.GetSteps() {
			step.Element, step.Timers = t.Elements[int(step.GetLine())], t.Timers[int(step.GetLine())]
		}
	}
	return parsed{document: d, source: source, notes: t.Notes}
}
