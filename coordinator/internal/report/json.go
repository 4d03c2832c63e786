package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// The types of Cucumber's JSON report.

type jsonHeading struct {
	ID          string    `json:"id"`
	Keyword     string    `json:"keyword"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Line        int64     `json:"line"`
	Tags        []jsonTag `json:"tags"`
}

type jsonFeature struct {
	URI string `json:"uri"`
	jsonHeading
	// elements holds its scenarios, encoded.
	elements [][]byte
}

type jsonTag struct {
	Name string `json:"name"`
	Line int64  `json:"line,omitempty"`
}

type jsonScenario struct {
	jsonHeading
	Type   string     `json:"type"`
	Start  string     `json:"start_timestamp,omitempty"`
	Before []jsonStep `json:"before,omitempty"`
	Steps  []jsonStep `json:"steps"`
	After  []jsonStep `json:"after,omitempty"`
}

type jsonStep struct {
	Keyword    string          `json:"keyword,omitempty"`
	Name       string          `json:"name,omitempty"`
	Line       uint32          `json:"line,omitempty"`
	Rows       []jsonRow       `json:"rows,omitempty"`
	DocString  *jsonDocString  `json:"doc_string,omitempty"`
	Match      jsonMatch       `json:"match"`
	Result     jsonResult      `json:"result"`
	Output     []string        `json:"output,omitempty"`
	Embeddings []jsonEmbedding `json:"embeddings,omitempty"`
}

type jsonRow struct {
	Cells []string `json:"cells"`
}

type jsonDocString struct {
	ContentType string `json:"content_type,omitempty"`
	Value       string `json:"value"`
	Line        uint32 `json:"line"`
}

type jsonMatch struct {
	// Location starts with the owning team, as the format has no field for it.
	Location string `json:"location,omitempty"`
}

type jsonResult struct {
	Status   string `json:"status"`
	Duration int64  `json:"duration,omitempty"`
	Error    string `json:"error_message,omitempty"`
}

type jsonEmbedding struct {
	MimeType string `json:"mime_type"`
	Data     []byte `json:"data"`
	Name     string `json:"name,omitempty"`
}

// writeJSON reports each scenario's last attempt, as Cucumber does.
func writeJSON(w io.Writer, r Record) error {
	documents, err := r.documents()
	if err != nil {
		return err
	}
	features := []*jsonFeature{}
	byURI := map[string]*jsonFeature{}
	shown := false
	err = r.each(func(s *recordv1.Scenario) {
		p := s.GetPlan()
		if !reported(s) {
			return
		}
		if verdict.OfScenario(s) == verdict.Failed && s.GetAttempts() != nil {
			shown = true
		}
		d := documents[p.GetUri()]
		if byURI[p.GetUri()] == nil {
			byURI[p.GetUri()] = newJSONFeature(d)
			features = append(features, byURI[p.GetUri()])
		}
		feature := byURI[p.GetUri()]
		element := encoded(newJSONScenario(r.Run, s, d, feature.ID), "      ")
		if r.meter.hold(len(element)) {
			feature.elements = append(feature.elements, element)
		}
	})
	if err != nil {
		return err
	}
	if why := r.ownFailure(shown); why != "" {
		features = append(features, newJSONFailure(why))
	}
	// An encoder would copy the whole report several times before it wrote a byte.
	fmt.Fprint(w, "[")
	for i, f := range features {
		fmt.Fprintf(w, "%s\n  %s,\n    \"elements\": [", comma(i), bytes.TrimSuffix(encoded(f, "  "), []byte("\n  }")))
		for j, element := range f.elements {
			fmt.Fprintf(w, "%s\n      %s", comma(j), element)
			f.elements[j] = nil
		}
		fmt.Fprint(w, "\n    ]\n  }")
	}
	_, err = fmt.Fprint(w, "\n]\n")
	return err
}

// comma returns what goes before the element of a list at a position.
func comma(position int) string {
	if position == 0 {
		return ""
	}
	return ","
}

// encoded returns one of the report's types, each of which can be encoded, with a margin before all lines but the first.
func encoded(value any, margin string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin, "  ")
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

func slug(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "-")) }

// newJSONFeature makes up a feature, if there is no document, for the run-level hooks that failed.
func newJSONFeature(d *gherkin.Document) *jsonFeature {
	if d == nil {
		return &jsonFeature{URI: "run-level-hooks", jsonHeading: jsonHeading{"run-level-hooks", "Feature", "Run-level hooks", "", 1, []jsonTag{}}}
	}
	f := d.AST.Feature
	feature := &jsonFeature{URI: d.URI, jsonHeading: jsonHeading{slug(f.Name), f.Keyword, f.Name, f.Description, f.Location.Line, []jsonTag{}}}
	for _, tag := range f.Tags {
		feature.Tags = append(feature.Tags, jsonTag{tag.Name, tag.Location.Line})
	}
	return feature
}

// newJSONFailure makes up a feature with one failed step, for a run that has failed as a whole.
func newJSONFailure(why string) *jsonFeature {
	scenario := jsonScenario{
		jsonHeading: jsonHeading{"stepmesh;" + slug(wholeRun), "Scenario", wholeRun, "", 1, []jsonTag{}}, Type: "scenario",
		Steps: []jsonStep{{Keyword: "* ", Name: "all that was asked for has passed", Line: 1, Result: jsonResult{Status: "failed", Error: why}}},
	}
	feature := &jsonFeature{URI: "stepmesh", jsonHeading: jsonHeading{"stepmesh", "Feature", "Stepmesh", "", 1, []jsonTag{}}}
	feature.elements = append(feature.elements, encoded(scenario, "      "))
	return feature
}

func newJSONScenario(run *recordv1.Run, s *recordv1.Scenario, d *gherkin.Document, featureID string) jsonScenario {
	p := s.GetPlan()
	scenario := jsonScenario{Type: "scenario", Steps: []jsonStep{}}
	scenario.jsonHeading = jsonHeading{featureID + ";" + slug(view.PlanTitle(p)), "Scenario", view.PlanTitle(p), "", 1, []jsonTag{}}
	if d != nil {
		scenario.describe(d.Scenarios[p.GetPickle()], featureID)
	}
	steps := lastAttempt(s).GetSteps()
	if attempt := lastAttempt(s); attempt != nil {
		scenario.Start = attempt.GetStarted().AsTime().Format("2006-01-02T15:04:05.000Z")
	} else {
		steps = stepsNotRun(run, s)
	}
	for _, step := range view.Fold(steps) {
		converted := newJSONStep(p, step)
		converted.Output = append(earlierTries(p, lastAttempt(s), step), converted.Output...)
		switch {
		case !plan.IsHook(step.GetStep()):
			scenario.Steps = append(scenario.Steps, converted)
		case plan.IsCleanUp(step.GetStep()):
			scenario.After = append(scenario.After, converted)
		default:
			scenario.Before = append(scenario.Before, converted)
		}
	}
	return scenario
}

func (j *jsonScenario) describe(s *gherkin.Scenario, featureID string) {
	j.ID = featureID + ";" + slug(s.Definition.Name)
	j.Keyword = s.Definition.Keyword
	j.Name = s.Pickle.Name
	j.Description = s.Definition.Description
	j.Line = s.Pickle.Location.Line
	if s.Row != nil {
		j.ID += fmt.Sprintf(";%s;%d", slug(s.Examples.Name), s.RowNumber+1)
	}
	for _, tag := range s.Pickle.Tags {
		j.Tags = append(j.Tags, jsonTag{Name: tag.Name})
	}
}

// stepsNotRun makes a cancellation visible in a format that knows only steps.
func stepsNotRun(run *recordv1.Run, s *recordv1.Scenario) []*recordv1.StepRecord {
	var steps []*recordv1.StepRecord
	for _, step := range s.GetPlan().GetSteps() {
		if !plan.IsHook(step) {
			steps = append(steps, &recordv1.StepRecord{Step: step, Status: recordv1.Status_STATUS_SKIPPED})
		}
	}
	if run.GetCancelled() && steps != nil {
		steps[0].Status = recordv1.Status_STATUS_CANCELLED
		steps[0].Message = "the scenario did not run"
	}
	return steps
}

func newJSONStep(p *recordv1.Plan, step *view.Node) jsonStep {
	written := step.GetStep()
	status := cucumberStatus(step.GetStatus())
	j := jsonStep{
		Keyword: written.GetKeyword(), Name: written.GetText(), Line: written.GetLine(),
		Result: jsonResult{Status: strings.ToLower(string(status)), Duration: int64(step.Busy())},
	}
	if status != messages.TestStepResultStatus_PASSED {
		j.Result.Error = strings.TrimSpace(headline(p, step) + "\n" + result(step.Decisive().StepRecord).GetStack())
	}
	if owner := plan.Owner(written); owner != nil {
		j.Match.Location = owner.GetTeam() + ": " + registry.Place(owner.GetLocation())
	}
	for _, row := range written.GetTable().GetRows() {
		j.Rows = append(j.Rows, jsonRow{row.GetCells()})
	}
	if doc := written.GetDocString(); doc != nil {
		j.DocString = &jsonDocString{doc.GetMediaType(), doc.GetContent(), written.GetLine() + 1}
	}
	for _, leaf := range step.Leaves() {
		if values := valuesLog(leaf); values != "" {
			j.Output = append(j.Output, values)
		}
		j.addEvidence(result(leaf.StepRecord).GetEvidence())
	}
	return j
}

func (j *jsonStep) addEvidence(evidence *stepv1.Evidence) {
	for _, a := range evidence.GetAttachments() {
		if a.GetMediaType() == registry.LogMediaType {
			j.Output = append(j.Output, a.GetText())
		} else {
			j.Embeddings = append(j.Embeddings, jsonEmbedding{a.GetMediaType(), append([]byte(a.GetText()), a.GetData()...), a.GetFileName()})
		}
	}
	j.Output = append(j.Output, evidence.GetNotes()...)
}

// cucumberStatus gives "failed" for each kind of failure that Cucumber has no word for.
func cucumberStatus(status recordv1.Status) messages.TestStepResultStatus {
	return messages.TestStepResultStatus(strings.TrimPrefix(min(status, recordv1.Status_STATUS_FAILED).String(), "STATUS_"))
}
