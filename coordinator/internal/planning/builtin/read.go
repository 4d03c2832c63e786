package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// ErrMiswritten says that a built-in step could never check what it seems to.
var ErrMiswritten = errors.New("the step cannot be checked")

// ReadCheck reads a step whose values have been filled in.
func ReadCheck(id string, step *stepv1.Step) (Check, error) {
	var arguments []string
	for _, a := range step.GetArguments() {
		arguments = append(arguments, a.GetGroup().GetValue())
	}
	return readCheck(id, arguments, step.GetTable(), step.GetDocString())
}

// Vet finds, before a run, what is wrong with a step that the coordinator does itself. One with a reference is read only when its turn comes.
func Vet(step *recordv1.Step) error {
	id := step.GetBindings()[0].GetDefinitionId()
	if id == NoConsumer {
		return vetNoConsumer(step)
	}
	if IsLend(step.GetBindings()[0]) {
		return nil
	}
	s, _ := sentenceOf(id)
	arguments := reference.Arguments(step)
	if wait.Repeats(step.GetWait()) && (s.absence || s.id == "sees-exactly" && arguments[0] == "0") {
		return fmt.Errorf(`%w with "within": it would pass at its first try, and not watch the rest of that time. Write "after"`, ErrMiswritten)
	}
	if reference.In(step) != nil || slices.ContainsFunc(arguments, hasReference) {
		return nil
	}
	_, err := readCheck(id, arguments, step.GetTable(), step.GetDocString())
	return err
}

func hasReference(text string) bool { return strings.Contains(text, "${") }

func readCheck(id string, arguments []string, table *stepv1.Table, doc *stepv1.DocString) (Check, error) {
	check, err := read(id, arguments, table, doc)
	if err != nil {
		return Check{}, fmt.Errorf("%w: %s", ErrMiswritten, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return check, nil
}

func read(id string, arguments []string, table *stepv1.Table, doc *stepv1.DocString) (Check, error) {
	s, known := sentenceOf(id)
	if !known {
		return Check{}, fmt.Errorf("this version has no step %s", id)
	}
	patterns := Manifest().GetPatterns()
	p := patterns[slices.IndexFunc(patterns, func(p *stepv1.Pattern) bool { return p.GetId() == id })]
	if err := registry.CheckTrailing(p, table != nil, doc != nil); err != nil {
		return Check{}, err
	}
	var plain []string
	for _, argument := range arguments {
		plain = append(plain, strings.Trim(argument, `"`))
	}
	if slices.Contains(plain, "") {
		return Check{}, errors.New("one of its values is empty")
	}
	check, err := s.read(plain)
	if err != nil || table == nil {
		return check, err
	}
	if err := checkShape(table, s.columns); err != nil {
		return Check{}, err
	}
	check.Spans.Rows, err = readColumn(table, 1)
	if err != nil || s.columns == 2 {
		return check, err
	}
	check.Later.Rows, err = readColumn(table, 2)
	return check, err
}

// headings are what people put above a column of values.
var headings = []string{"value", "values"}

// checkShape refuses a table that no span could match, as an absence would then always pass.
func checkShape(table *stepv1.Table, columns int) error {
	shape := "each row of its table has a name or an attribute, and then its value"
	if columns == 3 {
		shape += " in the first call and in the second"
	}
	if len(table.GetRows()) == 0 {
		return errors.New(shape)
	}
	seen := map[string]bool{}
	for i, row := range table.GetRows() {
		cells := row.GetCells()
		switch {
		case len(cells) != columns:
			return fmt.Errorf("%s; that is %d columns, and this table has %d", shape, columns, len(cells))
		case cells[0] == "" || strings.Join(cells[1:], "") == "":
			return fmt.Errorf("%s; row %d has an empty cell", shape, i+1)
		case i == 0 && slices.Contains(headings, strings.ToLower(cells[1])):
			return fmt.Errorf("%s; leave the heading out", shape)
		case seen[cells[0]]:
			return fmt.Errorf("the table has %s twice, and a span has one value for it", cells[0])
		}
		seen[cells[0]] = true
	}
	return nil
}

var fixedValues = map[string][]string{KeyKind: SpanKinds, KeyStatus: {StatusOK, StatusFailed}}

// readColumn leaves out an empty cell, whose row is about the other call.
func readColumn(table *stepv1.Table, column int) ([]Row, error) {
	var rows []Row
	for _, written := range table.GetRows() {
		row := Row{Key: written.GetCells()[0], Value: written.GetCells()[column]}
		if row.Value == "" {
			continue
		}
		if allowed := fixedValues[row.Key]; allowed != nil && !slices.Contains(allowed, row.Value) {
			return nil, fmt.Errorf("%s is one of %s, and not %s", row.Key, strings.Join(allowed, ", "), row.Value)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
