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
		if check := s.file.Checks[sentence]; check.expects {
			err = errors.Join(err, s.addExpectation(sentence, s.file.root.Get("checks").Get(sentence)))
		} else {
			err = errors.Join(err, s.addSentence("checks", sentence, check.fields, (*conversation).compareValues))
		}
	}
	return err
}

func (s *Service) sentenceOptions(section, sentence string, names []string) []stepsdk.Option {
	options := []stepsdk.Option{stepsdk.Expression(), stepsdk.DefinedAt(s.file.path, s.file.line(section, sentence))}
	if section == "checks" {
		return append(options, stepsdk.Repeatable(), stepsdk.Description("Checks, in the latest message received: "+strings.Join(names, ", ")))
	}
	return append(options, stepsdk.Description("Sets, in the next message that is sent: "+strings.Join(names, ", ")))
}

// addSentence gives the fields to the parameters in turn. A field that is written as NAME = VALUE takes none.
func (s *Service) addSentence(section, sentence string, names list, use func(*conversation, fields) error) error {
	if _, err := pattern.Expression(sentence, nil); err != nil {
		return s.file.blame(err, section, sentence)
	}
	if _, alsoData := s.file.Data[sentence]; alsoData && section == "checks" {
		return s.file.blame(errors.New("it is under data too; word the check differently"), section, sentence)
	}
	types := parameterTypes(sentence)
	fixed := fields{}
	takesTable := slices.Contains(names, tableWord)
	var filled []string
	for _, written := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == tableWord }) {
		name, text, isFixed := strings.Cut(written, "=")
		name = strings.TrimSpace(name)
		if isFixed {
			fixed[name] = []*value{s.cell(name, strings.TrimSpace(text))}
		} else {
			filled = append(filled, name)
		}
		if err := s.checkField(name); err != nil {
			return s.file.blame(err, section, sentence)
		}
	}
	if len(filled) != len(types) || len(names) == 0 {
		return s.file.blame(fmt.Errorf("it has %d parameters, and %d fields for them", len(types), len(filled)), section, sentence)
	}
	s.Team.Step(sentence, handlerOf(len(filled), takesTable, func(t *stepsdk.T, texts []string, table stepsdk.Table) error {
		values := maps.Clone(fixed)
		for i, name := range filled {
			kind := s.file.Types[name]
			if kind == "" && slices.Contains(numberTypes, types[i]) {
				kind = number
			}
			values[name] = []*value{{texts[i], kind}}
		}
		if takesTable {
			if err := s.addTable(values, table); err != nil {
				return err
			}
		}
		return s.converse(t, func(c *conversation) error { return use(c, values) })
	}), s.sentenceOptions(section, sentence, names)...)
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

// handlerOf makes a step's function that takes a number of texts, and perhaps a table.
func handlerOf(parameters int, takesTable bool, run func(*stepsdk.T, []string, stepsdk.Table) error) any {
	in := append([]reflect.Type{reflect.TypeFor[*stepsdk.T]()}, slices.Repeat([]reflect.Type{reflect.TypeFor[string]()}, parameters)...)
	if takesTable {
		in = append(in, reflect.TypeFor[stepsdk.Table]())
	}
	return reflect.MakeFunc(reflect.FuncOf(in, []reflect.Type{reflect.TypeFor[error]()}, false), func(arguments []reflect.Value) []reflect.Value {
		var texts []string
		for _, argument := range arguments[1 : 1+parameters] {
			texts = append(texts, argument.String())
		}
		table, _ := arguments[len(in)-1].Interface().(stepsdk.Table)
		err := run(arguments[0].Interface().(*stepsdk.T), texts, table)
		return []reflect.Value{reflect.ValueOf(&err).Elem()}
	}).Interface()
}
