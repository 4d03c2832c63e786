package action

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/internal/fresh"
	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/internal/execution"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// Scope returns the values of a running step. The arguments are those of its heading, by name.
func Scope(t *stepsdk.T, arguments map[string]any) template.Scope {
	e := (*execution.Execution)(t)
	request := e.Request()
	return func(r template.Reference) (any, error) {
		switch r.Source {
		case template.Argument:
			return arguments[r.Name], nil
		case template.Data:
			return StepData(request.GetStep(), r.Name)
		case template.Session:
			return sessionValue(e, r.Name)
		case template.New:
			return fresh.New(request.GetScenario().GetSeed(), r.Name)
		case template.Date:
			s := request.GetScenario()
			return fresh.Dates{Today: s.GetToday(), CalendarToday: s.GetCalendarToday(), WorkingDays: s.GetWorkingDays()}.Date(r.Name)
		default:
			return parameter(e, r.Name)
		}
	}
}

func parameter(e *execution.Execution, name string) (any, error) {
	parameters := e.Request().GetParameters()
	found, ok := parameters[name]
	if !ok {
		return nil, fmt.Errorf("the run has no parameter %q%s", name, template.Nearest(name, slices.Sorted(maps.Keys(parameters))))
	}
	return found.GetValue(), nil
}

// sessionValue reads a key and the fields below it. A key may have dots in it, so the longest one wins.
func sessionValue(e *execution.Execution, path string) (any, error) {
	keys := e.Keys()
	names := strings.Split(path, ".")
	for n := len(names); n > 0; n-- {
		key := strings.Join(names[:n], ".")
		if !slices.Contains(keys, key) {
			continue
		}
		value, err := template.ParseJSON(e.Get(key))
		if err != nil {
			return nil, err
		}
		return descend(value, key, names[n:])
	}
	return nil, fmt.Errorf("the session has no key %q%s", path, template.Nearest(path, keys))
}

func descend(value any, path string, fields []string) (any, error) {
	for _, field := range fields {
		switch v := value.(type) {
		case map[string]any:
			found, ok := v[field]
			if !ok {
				return nil, fmt.Errorf("%s has no field %q%s", path, field, template.Nearest(field, slices.Sorted(maps.Keys(v))))
			}
			value = found
		case []any:
			i, err := strconv.Atoi(field)
			if err != nil || i < 0 || i >= len(v) {
				return nil, fmt.Errorf("%s is a list of %d, counted from 0, so it has no %q", path, len(v), field)
			}
			value = v[i]
		default:
			return nil, errors.New(path + " is a single value, so it has no field " + strconv.Quote(field))
		}
		path += "." + field
	}
	return value, nil
}
