package action

import (
	"errors"
	"fmt"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// StepData returns a step's doc string, or its table in the form that the name asks for.
func StepData(step *stepv1.Step, name string) (any, error) {
	if name == template.DocString {
		return step.GetDocString().GetContent(), nil
	}
	rows := step.GetTable().GetRows()
	if name == template.TableFields {
		return tableFields(rows)
	}
	if len(rows) < 2 {
		return nil, errors.New("the table needs a header and a row below it")
	}
	if name == template.TableRow && len(rows) > 2 {
		return nil, fmt.Errorf("the table must have one row below its header, and has %d", len(rows)-1)
	}
	var objects []any
	for _, row := range rows[1:] {
		made, err := object(rows[0].GetCells(), row.GetCells())
		if err != nil {
			return nil, err
		}
		objects = append(objects, made)
	}
	if name == template.TableRow {
		return objects[0], nil
	}
	return objects, nil
}

func tableFields(rows []*stepv1.Row) (any, error) {
	var names, cells []string
	for _, row := range rows {
		if len(row.GetCells()) != 2 {
			return nil, errors.New("the table must have two columns: a name and its value")
		}
		names = append(names, row.GetCells()[0])
		cells = append(cells, row.GetCells()[1])
	}
	return object(names, cells)
}

func object(names, cells []string) (map[string]any, error) {
	if len(names) != len(cells) {
		return nil, errors.New("the table's rows differ in length")
	}
	made := map[string]any{}
	for i, name := range names {
		if name == "" {
			return nil, errors.New("a name in the table is empty")
		}
		if _, twice := made[name]; twice {
			return nil, fmt.Errorf("the table has the name %q twice", name)
		}
		made[name] = template.Cell(cells[i])
	}
	return made, nil
}
