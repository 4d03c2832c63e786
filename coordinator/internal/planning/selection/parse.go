package selection

import (
	"sync/atomic"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/bpmn"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/cores"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// parsed is a file of any kind, which has either a document or faults.
type parsed struct {
	Translation
	document *gherkin.Document
	source   *recordv1.Source
	faults   []*gherkin.Error
}

// parseAll fills in no example until it knows that all of them fit.
func parseAll(files []File, filter Filter) ([]parsed, error) {
	all := make([]parsed, len(files))
	var size atomic.Int64
	cores.Each(len(files), func(i int) bool {
		all[i] = measure(files[i], filter)
		return all[i].document == nil || size.Add(int64(all[i].document.Size)) <= maxExpandedBytes
	})
	if size.Load() > maxExpandedBytes {
		return nil, errTooLarge
	}
	cores.Each(len(all), func(i int) bool {
		if all[i].document != nil {
			all[i].expand()
		}
		return true
	})
	return all, nil
}

func measure(file File, filter Filter) (p parsed) {
	p.Gherkin = file.Text
	p.source = &recordv1.Source{Uri: file.URI, Text: file.Text}
	var err error
	if translate := translators[extension(file.URI)]; translate != nil {
		p.Translation, err = translate(file, filter)
		if err != nil {
			return parsed{faults: gherkin.Errors(err)}
		}
		p.source.Gherkin = p.Gherkin
	}
	p.document, err = gherkin.Measure(file.URI, p.Gherkin)
	p.faults = gherkin.Errors(err)
	if p.document != nil {
		p.checkLocks()
	}
	for _, fault := range p.faults {
		if e := p.Elements[fault.Line]; e != nil {
			fault.Line = 1
			fault.Column = 1
			fault.Element = e
			fault.Message = "in the documentation of " + bpmn.Title(e) + ": " + fault.Message
		}
	}
	return p
}

// checkLocks refuses a tag that was meant as a lock and is none, as its scenario would run with no protection.
func (p *parsed) checkLocks() {
	uri := p.document.URI
	for _, tag := range p.document.Tags() {
		line := int(tag.Location.Line)
		doubt, message := plan.MisspeltLock(tag.Name)
		switch doubt {
		case plan.Certainly:
			p.faults = append(p.faults, &gherkin.Error{URI: uri, Line: line, Column: int(tag.Location.Column), Message: message})
		case plan.Probably, plan.Possibly:
			p.Notes = append(p.Notes, Note{URI: uri, Line: line, Kind: "lock-tag", Message: message, Warning: doubt == plan.Probably})
		}
	}
	if p.faults != nil {
		p.document = nil
	}
}

func (p parsed) expand() {
	p.document.Expand()
	for _, scenario := range p.document.Scenarios {
		// Pickles take a third of a large selection's memory. Only reports need them, and those read the file again.
		scenario.Pickle = nil
		for _, step := range scenario.Plan.GetSteps() {
			step.Element = p.Elements[int(step.GetLine())]
			step.Timers = p.Timers[int(step.GetLine())]
		}
	}
}
