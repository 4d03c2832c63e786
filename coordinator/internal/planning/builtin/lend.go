package builtin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

const lend = "lend"

// ErrRequest says that a step asks for a row in a way that could never be met.
var ErrRequest = errors.New("no row can be lent")

func lendPatterns() []*stepv1.Pattern {
	const (
		source      = "Stepmesh lends {role} from {set}"
		description = "Puts a free row of test data in the session, as in ${session.ROLE.COLUMN}. No other scenario gets it until this one ends."
	)
	with := func(id, source, description string, table stepv1.Need) *stepv1.Pattern {
		return &stepv1.Pattern{
			Id: id, Kind: stepv1.PatternKind_PATTERN_KIND_CUCUMBER_EXPRESSION, Source: source, Description: description,
			Repeatable: true, Table: table, DocString: stepv1.Need_NEED_NONE, Location: place,
		}
	}
	return []*stepv1.Pattern{
		with(lend, source, description, stepv1.Need_NEED_NONE),
		with(lend+withTable, source+" with:", description+" Each line of the table has a column, and the value that it must have.", stepv1.Need_NEED_REQUIRED),
	}
}

// IsLend says whether a step lends a row of test data.
func IsLend(b *recordv1.Binding) bool {
	return b.GetTeam() == Team && strings.TrimSuffix(b.GetDefinitionId(), withTable) == lend
}

// ReadRequest reads such a step. If parameters is nil, a text that refers to one stays as it is written.
func ReadRequest(step *recordv1.Step, parameters map[string]*stepv1.Parameter) (*recordv1.RowRequest, error) {
	request, err := readRequest(step, parameters)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	}
	return request, nil
}

// IsOpen says whether a text of a request that was read with no parameters still refers to one.
func IsOpen(text string) bool { return strings.Contains(text, "${param.") }

const requestShape = "each line of the table has a column's name, and then the value that it must have"

func readRequest(step *recordv1.Step, parameters map[string]*stepv1.Parameter) (*recordv1.RowRequest, error) {
	if err := checkTrailing(step); err != nil {
		return nil, err
	}
	names, err := fillAll(reference.Arguments(step), parameters)
	if err != nil {
		return nil, err
	}
	request := &recordv1.RowRequest{Role: strings.Trim(names[0], `"`), Set: strings.Trim(names[1], `"`)}
	if !IsOpen(request.GetRole()) && !validRole.MatchString(request.GetRole()) {
		return nil, fmt.Errorf("%.80q cannot name a role: it has up to 200 characters and no brace, and its dots stand between others", request.GetRole())
	}
	for _, row := range step.GetTable().GetRows() {
		cells, err := fillAll(row.GetCells(), parameters)
		if err != nil {
			return nil, err
		}
		if len(cells) != 2 {
			return nil, fmt.Errorf("%s; that is 2 cells, and this table has %d", requestShape, len(cells))
		}
		if cells[0] == "" {
			return nil, fmt.Errorf("%s; one line has no name", requestShape)
		}
		if slices.ContainsFunc(request.GetWanted(), func(c *recordv1.Cell) bool { return c.GetColumn() == cells[0] }) {
			return nil, fmt.Errorf("the table has %.80q twice, and a row has one value for it", cells[0])
		}
		request.Wanted = append(request.Wanted, &recordv1.Cell{Column: cells[0], Value: cells[1]})
	}
	return request, nil
}

var validRole = regexp.MustCompile(`^[^.{}\n]([^{}\n]{0,198}[^.{}\n])?$`)

func checkTrailing(step *recordv1.Step) error {
	takesTable := step.GetBindings()[0].GetDefinitionId() != lend
	switch {
	case step.GetDocString() != nil:
		return errors.New("the step takes no doc string")
	case takesTable && len(step.GetTable().GetRows()) == 0:
		return errors.New(`"with:" needs a table below it, in which ` + strings.Replace(requestShape, " of the table", "", 1))
	case !takesTable && step.GetTable() != nil:
		return errors.New(`the step has a table, so end it in " with:"`)
	}
	return nil
}

func fillAll(texts []string, parameters map[string]*stepv1.Parameter) ([]string, error) {
	filled := make([]string, len(texts))
	for i, text := range texts {
		value, err := fill(text, parameters)
		if err != nil {
			return nil, err
		}
		filled[i] = strings.TrimSpace(value)
	}
	return filled, nil
}

// fill puts in the values that are known before a scenario begins.
func fill(text string, parameters map[string]*stepv1.Parameter) (string, error) {
	punched, references := reference.Punch(text, true)
	var values []string
	for _, r := range references {
		value, err := valueOf(r, parameters)
		if err != nil {
			return "", err
		}
		values = append(values, value)
	}
	return reference.Fill(punched, values), nil
}

func valueOf(r reference.Reference, parameters map[string]*stepv1.Parameter) (string, error) {
	if r.Source == "" {
		return pattern.Hole, nil
	}
	if r.Source != "param" {
		return "", fmt.Errorf("a scenario takes its rows before it begins, when %s has no value yet. Write the value itself, or a parameter", reference.Unpinned(r.String()))
	}
	name, err := fill(r.Path, parameters)
	switch {
	case err != nil:
		return "", err
	case parameters == nil:
		return r.String(), nil
	case parameters[name] == nil:
		return "", fmt.Errorf("the run has no parameter %.80q", name)
	case parameters[name].GetSecret():
		return "", fmt.Errorf("the parameter %.80q is secret, and what a scenario asks for is shown to others", name)
	}
	return parameters[name].GetValue(), nil
}
