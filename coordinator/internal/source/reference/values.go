package reference

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/internal/fresh"
	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// maxFilledBytes keeps a step, with its values filled in, well inside a gRPC message.
const maxFilledBytes = 8 << 20

// Values is what references are looked up in, for one step.
type Values struct {
	Session map[string]*stepv1.Value
	// Earlier holds the session as it was when each of the step's parents began.
	Earlier    []map[string]*stepv1.Value
	Parameters map[string]*stepv1.Parameter
	Seeded     *recordv1.Seeded
	// Lent holds the rows of test data, by the session keys that get them.
	Lent map[string]*recordv1.Lent
	// WorkingDays is nil if the run has no calendar.
	WorkingDays *stepv1.WorkingDays
	// Reads gathers the session keys that were looked up.
	Reads []string

	filled int
}

func (v *Values) lookUpAll(references []Reference) ([]string, error) {
	values := make([]string, len(references))
	for i, r := range references {
		var err error
		values[i], err = v.LookUp(r)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", r, err)
		}
		v.filled += len(values[i])
		if v.filled > maxFilledBytes {
			return nil, fmt.Errorf("the step's references come to more than %d MiB", maxFilledBytes>>20)
		}
	}
	return values, nil
}

// LookUp returns the value of one reference.
func (v *Values) LookUp(r Reference) (string, error) {
	if r.Nested() {
		path, err := v.expand(r.Path, true)
		if err != nil {
			return "", err
		}
		r.Path = path
	}
	switch r.Source {
	case "":
		return r.String(), nil
	case "new":
		return fresh.New(v.Seeded.GetSeed(), r.Path)
	case "date":
		return fresh.Dates{Today: v.Seeded.GetToday(), CalendarToday: v.Seeded.GetCalendarToday(), WorkingDays: v.WorkingDays}.Date(r.Path)
	case "param":
		if p, ok := v.Parameters[r.Path]; ok {
			return p.GetValue(), nil
		}
		return "", missing("the run has no parameter", r.Path, v.Parameters)
	}
	if r.Depth() == 0 {
		return v.lookUpKey(v.Session, r.Path, "the session has no key")
	}
	if r.Depth() > len(v.Earlier) {
		return "", fmt.Errorf("the step is not that deep in composite steps; write %s", Unpinned(r.String()))
	}
	return v.lookUpKey(v.Earlier[r.Depth()-1], r.Path, "when the composite step began, the session had no key")
}

func (v *Values) lookUpKey(session map[string]*stepv1.Value, path, absent string) (string, error) {
	key, fields := SplitKey(path, func(key string) bool { return session[key] != nil })
	if session[key] == nil {
		return "", missing(absent, key, session)
	}
	if !slices.Contains(v.Reads, key) {
		v.Reads = append(v.Reads, key)
	}
	value := json.RawMessage(session[key].GetJson())
	if v.Lent[key] != nil {
		fields = asColumn(value, fields)
	}
	return descend(value, key, fields)
}

// asColumn makes one field of those that name a column of a lent row. Its name may have dots, and another letter case in the file.
func asColumn(row json.RawMessage, fields []string) []string {
	name := strings.Join(fields, ".")
	var cells map[string]json.RawMessage
	if json.Unmarshal(row, &cells) != nil {
		return fields
	}
	if cells[name] != nil {
		return []string{name}
	}
	for _, column := range slices.Sorted(maps.Keys(cells)) {
		if dataset.SameColumn(column, name) {
			return []string{column}
		}
	}
	return fields
}

// SplitKey parts a session path into its key and the fields below it. A key may have
// dots in it, so the longest known one wins. If none is known, the key is the first name.
func SplitKey(path string, known func(key string) bool) (key string, fields []string) {
	names := strings.Split(path, ".")
	for n := len(names); n > 1; n-- {
		if key := strings.Join(names[:n], "."); known(key) {
			return key, names[n:]
		}
	}
	return names[0], names[1:]
}

func missing[V any](what, name string, among map[string]V) error {
	if nearest := spelling.Nearest(name, slices.Sorted(maps.Keys(among))); nearest != "" {
		return fmt.Errorf("%s %q; the nearest is %q", what, name, nearest)
	}
	return fmt.Errorf("%s %q, nor any other", what, name)
}

// descend works on JSON text, so that a number keeps every digit.
func descend(value json.RawMessage, path string, fields []string) (string, error) {
	for _, field := range fields {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		switch {
		case json.Unmarshal(value, &object) == nil:
			value = object[field]
			if value == nil {
				return "", missing(path+" has no field", field, object)
			}
		case json.Unmarshal(value, &list) == nil:
			i, err := strconv.Atoi(field)
			if err != nil || i < 0 || i >= len(list) {
				return "", fmt.Errorf("%s is a list of %d, counted from 0, so it has no %q", path, len(list), field)
			}
			value = list[i]
		default:
			return "", fmt.Errorf("%s is a single value, so it has no field %q", path, field)
		}
		path += "." + field
	}
	var text string
	if string(value) != "null" && json.Unmarshal(value, &text) == nil {
		return text, nil
	}
	return string(value), nil
}
