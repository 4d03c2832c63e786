// Package report draws a run's record in each format. It reads nothing but the
// record that it is given.
package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/diagnose"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// Record is a finished run.
type Record struct {
	Run       *recordv1.Run
	Progress  *apiv1.Progress
	Sources   []*recordv1.Source
	Manifests []*registry.Manifest
	// Scenarios yields them in order, with the run-level hooks. It may be ranged over more than once.
	Scenarios iter.Seq2[*recordv1.Scenario, error]
	Groups    []*apiv1.ErrorGroup
	// Spans, unless it is nil, returns those that components have sent for a scenario.
	Spans func(ordinal uint32) ([]*recordv1.ComponentSpan, error)
	// Page is the address of the run on a shared coordinator, if it has one.
	Page string
	// SinceLastPass, unless it is nil, returns the run in which a scenario that has failed last passed, or 0, and what has changed since.
	SinceLastPass func(ordinal uint32) (run int64, differences []string, err error)
	// Limit, unless it is 0, bounds the bytes of a report, and of what is gathered for it.
	Limit int

	meter *meter
	// parts holds the runs that have been joined into this one.
	parts []Part
}

// Unstored returns the record of a run that is only in memory.
func Unstored(run *recordv1.Run, sources []*recordv1.Source, manifests []*registry.Manifest, scenarios []*recordv1.Scenario) Record {
	var failures []*apiv1.Failure
	progress := &apiv1.Progress{}
	for _, s := range scenarios {
		verdict.Count(progress, verdict.Summarize(s), 1)
		if verdict.OfScenario(s).Troubled() {
			failures = append(failures, diagnose.Explain(s, nil))
		}
	}
	verdict.Conclude(run, progress)
	return Record{Run: run, Progress: progress, Sources: sources, Manifests: manifests, Groups: diagnose.Group(failures, ""), Scenarios: inMemory(scenarios)}
}

func inMemory(scenarios []*recordv1.Scenario) iter.Seq2[*recordv1.Scenario, error] {
	return func(yield func(*recordv1.Scenario, error) bool) {
		for _, s := range scenarios {
			if !yield(s, nil) {
				return
			}
		}
	}
}

type format struct {
	write                func(io.Writer, Record) error
	mediaType, extension string
}

const plainText = "text/plain; charset=utf-8"

var formats = map[string]format{
	"pretty":   {replay("pretty"), plainText, ".txt"},
	"progress": {replay("progress"), plainText, ".txt"},
	"message":  {writeMessages, "application/x-ndjson", ".ndjson"},
	"json":     {writeJSON, "application/json", ".json"},
	"junit":    {writeJUnit, "application/xml", ".xml"},
	"html":     {writeHTML, "text/html; charset=utf-8", ".html"},
	"pdf":      {writePDF, "application/pdf", ".pdf"},
	Markdown:   {writeMarkdown, "text/markdown; charset=utf-8", ".md"},
	"rerun":    {writeRerun, plainText, ".txt"},
}

// Kind returns the media type of a format, and the extension of its files.
func Kind(format string) (mediaType, extension string) {
	return formats[format].mediaType, formats[format].extension
}

// Formats returns the names of the formats.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Check reports a format that does not exist.
func Check(format string) error {
	if formats[format].write == nil {
		return fmt.Errorf("the format %.40q is unknown; use %s", format, strings.Join(Formats(), ", "))
	}
	return nil
}

// Write writes a record in a format.
func Write(w io.Writer, format string, r Record) error {
	if err := Check(format); err != nil {
		return err
	}
	r.meter = &meter{w: w, limit: r.Limit}
	buffered := bufio.NewWriter(r.meter)
	if err := formats[format].write(buffered, r); err != nil {
		return cmp.Or(r.meter.err, err)
	}
	return buffered.Flush()
}

// each calls visit for the scenarios of some stages, or of all.
func (r Record) each(visit func(*recordv1.Scenario), stages ...recordv1.Stage) error {
	for scenario, err := range r.Scenarios {
		if err != nil {
			return err
		}
		if stages == nil || slices.Contains(stages, scenario.GetPlan().GetStage()) {
			visit(scenario)
		}
		if r.meter.err != nil {
			return r.meter.err
		}
	}
	return nil
}

// features returns the sources that hold scenarios, which .steps files do not.
func (r Record) features() []*recordv1.Source {
	return slices.DeleteFunc(slices.Clone(r.Sources), func(s *recordv1.Source) bool { return composite.IsFile(s.GetUri()) })
}

// documents reads the run's features again, by their URIs.
func (r Record) documents() (map[string]*gherkin.Document, error) {
	documents := map[string]*gherkin.Document{}
	for _, source := range r.features() {
		d, err := gherkin.Reread(source.GetUri(), cmp.Or(source.GetGherkin(), source.GetText()))
		if err != nil {
			return nil, err
		}
		documents[d.URI] = d
	}
	return documents, nil
}

func isScenario(s *recordv1.Scenario) bool {
	return s.GetPlan().GetStage() == recordv1.Stage_STAGE_SCENARIOS
}

func lastAttempt(s *recordv1.Scenario) *recordv1.Attempt { return view.Last(s.GetAttempts()) }

func flaky(s *recordv1.Scenario) bool {
	return len(s.GetAttempts()) > 1 && !verdict.OfScenario(s).Troubled() && !view.Continued(s)
}

// reported says whether the formats of test results have an entry for a scenario, or for run-level hooks.
func reported(s *recordv1.Scenario) bool {
	return isScenario(s) || verdict.OfScenario(s).Troubled() && s.GetAttempts() != nil
}

// ownFailure says why a run has failed if its entries do not show that, and is otherwise empty.
// JUnit and JSON have no overall verdict, and need an extra entry then. shown says that some entry has failed.
func (r Record) ownFailure(shown bool) string {
	if verdict.RunPassed(r.Run, r.Progress) {
		return ""
	}
	reasons := verdict.RunFaults(r.Run, r.Progress)
	if len(reasons) == 0 && !shown {
		return "not all that it was asked to check has run: " + Counts(r.Progress)
	}
	return strings.Join(reasons, "\n")
}

// wholeRun is the name of the entry for such a failure.
const wholeRun = "The run as a whole"
