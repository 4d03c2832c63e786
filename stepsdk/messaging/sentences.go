package messaging

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk"
)

// tableWord stands in the place of a sentence's fields when the header of its table names them.
const tableWord = "table"

// maxDifferences leaves room in a failure for the message itself.
const maxDifferences = 20

var (
	parameter   = regexp.MustCompile(`\\.|\{([^{}]*)\}`)
	numberTypes = []string{"int", "float", "double", "long", "short", "byte", "biginteger", "bigdecimal"}
)

// addSentences makes steps of the file's data and checks.
func (s *Service) addSentences() (err error) {
	for _, sentence := range sortedKeys(s.file.Data) {
		err = errors.Join(err, s.addSentence("data", sentence, s.file.Data[sentence], (*conversation).set))
	}
	for _, sentence := range sortedKeys(s.file.Checks) {
		err = errors.Join(err, s.addSentence("checks", sentence, s.file.Checks[sentence], (*conversation).compare))
	}
	return err
}

// addSentence gives the fields to the parameters in turn. A field that is written as NAME = VALUE takes none.
func (s *Service) addSentence(section, sentence string, names list, use func(*conversation, fields) error) error {
	if _, err := pattern.Expression(sentence, nil); err != nil {
		return s.file.blame(err, section, sentence)
	}
	if _, alsoData := s.file.Data[sentence]; alsoData && section == "checks" {
		return s.file.blame(errors.New("it is under data too; word the check differently"), section, sentence)
	}
	purpose := "Sets, in the next message that is sent: "
	if section == "checks" {
		purpose = "Checks, in the latest message received: "
	}
	options := []stepsdk.Option{
		stepsdk.Expression(),
		stepsdk.DefinedAt(s.file.path, s.file.line(section, sentence)),
		stepsdk.Description(purpose + strings.Join(names, ", ")),
	}
	types := parameterTypes(sentence)
	in := []reflect.Type{reflect.TypeFor[*stepsdk.T]()}
	fixed := fields{}
	takesTable := slices.Contains(names, tableWord)
	var filled []string
	for _, written := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == tableWord }) {
		name, text, isFixed := strings.Cut(written, "=")
		name = strings.TrimSpace(name)
		if isFixed {
			fixed[name] = []*value{s.cell(name, strings.TrimSpace(text))}
		} else {
			in = append(in, reflect.TypeFor[string]())
			filled = append(filled, name)
		}
		if err := s.checkField(name); err != nil {
			return s.file.blame(err, section, sentence)
		}
	}
	if len(filled) != len(types) || len(names) == 0 {
		return s.file.blame(fmt.Errorf("it has %d parameters, and %d fields for them", len(types), len(filled)), section, sentence)
	}
	if takesTable {
		in = append(in, reflect.TypeFor[stepsdk.Table]())
	}
	handler := reflect.MakeFunc(reflect.FuncOf(in, []reflect.Type{reflect.TypeFor[error]()}, false), func(arguments []reflect.Value) []reflect.Value {
		values := maps.Clone(fixed)
		for i, name := range filled {
			kind := s.file.Types[name]
			if kind == "" && slices.Contains(numberTypes, types[i]) {
				kind = number
			}
			values[name] = []*value{{arguments[i+1].String(), kind}}
		}
		var err error
		if takesTable {
			err = s.addTable(values, arguments[len(in)-1].Interface().(stepsdk.Table))
		}
		if err == nil {
			err = s.converse(arguments[0].Interface().(*stepsdk.T), func(c *conversation) error { return use(c, values) })
		}
		return []reflect.Value{reflect.ValueOf(&err).Elem()}
	})
	s.Team.Step(sentence, handler.Interface(), options...)
	return nil
}

// parameterTypes returns the names between the braces of a Cucumber Expression.
func parameterTypes(sentence string) []string {
	var types []string
	for _, found := range parameter.FindAllStringSubmatch(sentence, -1) {
		if found[0][0] == '{' {
			types = append(types, found[1])
		}
	}
	return types
}

// cell takes an empty text for no value.
func (s *Service) cell(field, text string) *value {
	if text == "" {
		return nil
	}
	return &value{text, s.file.Types[field]}
}

func (s *Service) addTable(values fields, table stepsdk.Table) error {
	if len(table) == 0 || len(table) > maxRows+1 {
		return fmt.Errorf("the step needs a table with a header, and up to %d rows", maxRows)
	}
	for _, column := range table.Transpose() {
		name := column[0]
		if _, twice := values[name]; twice {
			return fmt.Errorf("the field %q is given twice", name)
		}
		values[name] = []*value{}
		for _, text := range column[1:] {
			values[name] = append(values[name], s.cell(name, text))
		}
	}
	return nil
}

func (c *conversation) set(values fields) error {
	if c.data == nil {
		c.data = fields{}
	}
	maps.Copy(c.data, values)
	if given := values.first(c.file.Correlation); given != nil {
		delete(c.data, c.file.Correlation)
		c.remember(c.file.Correlation, []*value{given})
	}
	return c.carry(nil)
}

// compare also fails for a row that the message has beyond those of the table.
func (c *conversation) compare(expected fields) error {
	if c.latest == nil {
		return errors.New("there is no message to check; a check follows the step that receives one")
	}
	var differences []string
	for _, name := range sortedKeys(expected) {
		_, mapped := c.latest.values[name]
		if c.latest.lacks(name) {
			c.t.Logf("%s is not checked: the mapping says that %v lacks it", name, c.latest.message)
			continue
		}
		if !mapped {
			differences = append(differences, fmt.Sprintf("%s: the mapping gives this message no such field", name))
			continue
		}
		inRows := strings.Contains(c.latest.Fields[name], rowMark)
		for row := range max(len(expected[name]), len(c.latest.values[name])) {
			want := expected.at(name, row)
			got := c.latest.values.at(name, row)
			if !want.is(got) {
				where := ""
				if inRows {
					where = fmt.Sprint(", row ", row+1)
				}
				differences = append(differences, fmt.Sprintf("%s%s: expected %v, actual %v", name, where, want, got))
			} else if inRows && row >= len(expected[name]) {
				differences = append(differences, fmt.Sprintf("%s, row %d: expected no row, actual a row without it", name, row+1))
			}
		}
	}
	if differences == nil {
		return nil
	}
	if more := len(differences) - maxDifferences; more > 0 {
		differences = append(differences[:maxDifferences], fmt.Sprintf("and %d more differences", more))
	}
	return fmt.Errorf("%s\nin %q, which %s received in the channel %s:\n%s", strings.Join(differences, "\n"), c.latest.name, c.latest.participant, c.latest.channelName, c.latest.text)
}
