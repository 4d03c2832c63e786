package steps

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/named"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// unused is the name of a parameter that is only there to be read.
const unused = "_"

var (
	number      = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:\.|(\.\d+))?([eE][-+]?\d+)?$`)
	numberTypes = []string{"int", "byte", "short", "long", "biginteger", "float", "double", "bigdecimal"}
	dataNames   = []string{template.Table, template.TableRow, template.TableFields, template.DocString}
)

// heading is a Cucumber Expression whose parameters have names.
type heading struct {
	expression   string
	names, types []string
	pattern      *pattern.Pattern
}

// readHeading gives the names that it finds even if it fails.
func readHeading(written string) (heading, error) {
	var h heading
	if strings.TrimSpace(written) != written || written == "" {
		return h, errors.New("a heading is a sentence with no space around it")
	}
	var errs []error
	h.expression = named.Part.ReplaceAllStringFunc(written, func(part string) string {
		if part[0] != '{' {
			return part
		}
		errs = append(errs, h.addParameter(part))
		return "{" + h.types[len(h.types)-1] + "}"
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return h, errs[i]
	}
	var err error
	h.pattern, err = pattern.Expression(h.expression, nil)
	if syntax, ok := errors.AsType[*pattern.SyntaxError](err); ok && syntax.UndefinedType != "" {
		return h, fmt.Errorf("%s is no type of parameter%s", syntax.UndefinedType, template.Nearest(syntax.UndefinedType, append([]string{"word", "string"}, numberTypes...)))
	}
	return h, err
}

func (h *heading) addParameter(part string) error {
	name, kind, err := named.Parameter(part, h.names)
	h.names = append(h.names, name)
	h.types = append(h.types, kind)
	switch {
	case name == unused:
		return nil
	case slices.Contains(dataNames, name):
		return fmt.Errorf("<%s> stands for what is below a step; give the parameter another name", name)
	}
	return err
}

// values returns a step's arguments by name.
func (h heading) values(arguments []*stepv1.Argument) (map[string]any, error) {
	if len(arguments) != len(h.names) {
		return nil, fmt.Errorf("the step takes %d argument(s), and was sent %d", len(h.names), len(arguments))
	}
	values := map[string]any{}
	for i, name := range h.names {
		text, _ := pattern.Text(arguments[i])
		values[name] = text
		if !slices.Contains(numberTypes, h.types[i]) {
			continue
		}
		found := number.FindStringSubmatch(text)
		if found == nil || !strings.ContainsAny(text, "0123456789") {
			return nil, fmt.Errorf("<%s> is %q, which is no number", name, text)
		}
		values[name] = json.Number(found[1] + cmp.Or(found[2], "0") + found[3] + found[4])
	}
	return values, nil
}

// ReadHeading returns the Cucumber Expression of a heading, and the names of its parameters.
func ReadHeading(written string) (expression string, names []string, err error) {
	h, err := readHeading(written)
	return h.expression, h.names, err
}
