package report

import (
	"fmt"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// editedPickle has the steps that an edited scenario has run. The stream has only the file as it was,
// so each points at the step that stood in its place there, or at the last.
func editedPickle(first *messages.Pickle, scenario *recordv1.Scenario) *messages.Pickle {
	pickle := *first
	pickle.Id += "-edited"
	pickle.Steps = nil
	for i, n := range view.Written(lastAttempt(scenario).GetSteps()) {
		former := first.Steps[min(i, len(first.Steps)-1)]
		pickle.Steps = append(pickle.Steps, &messages.PickleStep{
			Id: fmt.Sprint(pickle.Id, "-", i), AstNodeIds: former.AstNodeIds, Type: former.Type, Text: n.GetStep().GetText(), Argument: pickleArgument(n.GetStep()),
		})
	}
	return &pickle
}

func pickleArgument(step *recordv1.Step) *messages.PickleStepArgument {
	if step.GetTable() == nil && step.GetDocString() == nil {
		return nil
	}
	argument := &messages.PickleStepArgument{}
	if doc := step.GetDocString(); doc != nil {
		argument.DocString = &messages.PickleDocString{MediaType: doc.GetMediaType(), Content: doc.GetContent()}
	}
	if step.GetTable() != nil {
		argument.DataTable = &messages.PickleTable{}
	}
	for _, values := range cells(step.GetTable()) {
		row := &messages.PickleTableRow{}
		for _, value := range values {
			row.Cells = append(row.Cells, &messages.PickleTableCell{Value: value})
		}
		argument.DataTable.Rows = append(argument.DataTable.Rows, row)
	}
	return argument
}
