package godogsteps

import (
	"reflect"

	"github.com/cucumber/godog"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// godog 0.15 takes its types from version 21 of Cucumber's messages, and 0.16 from version 34.
// To compile with both, this file names no type that godog has no alias for.

// allocate points a field at a new value of its type, and returns that.
func allocate[V any](field **V) *V {
	*field = new(V)
	return *field
}

// grow adds a new value to a list, and returns it.
func grow[V any](list *[]*V) *V {
	value := new(V)
	*list = append(*list, value)
	return value
}

// newPickle returns the scenario as hooks see it.
func newPickle(described *stepv1.Scenario) *godog.Scenario {
	pickle := &godog.Scenario{Id: described.GetId(), Name: described.GetName(), Uri: described.GetUri()}
	for _, tag := range described.GetTags() {
		grow(&pickle.Tags).Name = tag
	}
	for _, text := range described.GetTeamSteps() {
		grow(&pickle.Steps).Text = text
	}
	// A scenario has a location since godog 0.16.
	if location := reflect.ValueOf(pickle).Elem().FieldByName("Location"); location.IsValid() {
		location.Set(reflect.New(location.Type().Elem()))
		location.Elem().FieldByName("Line").SetInt(int64(described.GetLine()))
	}
	return pickle
}

// fill makes godog's placeholder into the step that is to run.
func fill(own *godog.Step, step *stepv1.Step) {
	own.Text = step.GetText()
	switch step.GetKeywordType() {
	case stepv1.KeywordType_KEYWORD_TYPE_GIVEN:
		own.Type = "Context"
	case stepv1.KeywordType_KEYWORD_TYPE_WHEN:
		own.Type = "Action"
	case stepv1.KeywordType_KEYWORD_TYPE_THEN:
		own.Type = "Outcome"
	default:
		own.Type = "Unknown"
	}
	if step.GetDocString() == nil && step.GetTable() == nil {
		return
	}
	argument := allocate(&own.Argument)
	if doc := step.GetDocString(); doc != nil {
		argument.DocString = &godog.DocString{Content: doc.GetContent(), MediaType: doc.GetMediaType()}
	}
	if step.GetTable() != nil {
		argument.DataTable = &godog.Table{}
	}
	for _, row := range step.GetTable().GetRows() {
		filled := grow(&argument.DataTable.Rows)
		for _, cell := range row.GetCells() {
			grow(&filled.Cells).Value = cell
		}
	}
}
