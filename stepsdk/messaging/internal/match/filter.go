package match

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// compared finds a number on either side of a filter's comparison.
var compared = regexp.MustCompile(`[=<>]\s*(-?\d[\d.eE+-]*)|[?(&|]\s*(-?\d[\d.eE+-]*)`)

// selectExactly follows the first segments of the path.
// The library's filters compare numbers as float64, which would take one long id for its neighbour.
// So they run on a copy in which different numbers have different floats, in the same order.
func (p *jsonPath) selectExactly(root any, segments int) ([]any, error) {
	code := blankStrings(p.text, true)
	if !strings.Contains(code, "?") {
		return spec.Query(true, p.query.Segments()[:segments]...).Select(nil, root), nil
	}
	floats := standIns{}
	rewrite(p.text, code, floats.note)
	copyWith(root, floats.note)
	if err := floats.spread(); err != nil {
		return nil, err
	}
	parsed, err := jsonpath.Parse(rewrite(p.text, code, floats.replace))
	if err != nil {
		return nil, err
	}
	var all []any
	path := jsonpath.New(spec.Query(true, parsed.Query().Segments()[:segments]...))
	for _, node := range path.SelectLocated(copyWith(root, floats.replace)) {
		all = append(all, follow(root, node.Path))
	}
	return all, nil
}

// standIns holds the float that stands for each number.
type standIns map[decimal]float64

func (s standIns) note(number string) string {
	if d, ok := parseDecimal(number); ok {
		rounded, _ := strconv.ParseFloat(number, 64)
		// These bounds leave room to spread the numbers that are too small or too large for a float.
		s[d] = float64(d.sign) * max(1e-300, min(math.Abs(rounded), 1e300))
	}
	return number
}

func (s standIns) spread() error {
	previous := math.Inf(-1)
	for _, d := range slices.SortedFunc(maps.Keys(s), decimal.compare) {
		if s[d] <= previous {
			// A count must keep its value, as a filter may compare it with length().
			if d.isWhole() && d.exponent < 10 {
				return errors.New("a filter cannot tell the reply's numbers apart")
			}
			s[d] = math.Nextafter(previous, math.Inf(1))
		}
		previous = s[d]
	}
	return nil
}

func (s standIns) replace(number string) string {
	d, ok := parseDecimal(number)
	if !ok {
		return number
	}
	return strconv.FormatFloat(s[d], 'e', -1, 64)
}

// rewrite changes the numbers that a path compares. code is the path with its strings blanked.
func rewrite(path, code string, change func(number string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range compared.FindAllStringSubmatchIndex(code, -1) {
		from := max(at[2], at[4])
		out.WriteString(path[done:from])
		out.WriteString(change(path[from:at[1]]))
		done = at[1]
	}
	return out.String() + path[done:]
}

func copyWith(value any, change func(number string) string) any {
	switch value := value.(type) {
	case json.Number:
		return json.Number(change(string(value)))
	case Text:
		return string(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = copyWith(item, change)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[key] = copyWith(item, change)
		}
		return object
	}
	return value
}

func follow(value any, path spec.NormalizedPath) any {
	for _, step := range path {
		switch step := step.(type) {
		case spec.Name:
			value = value.(map[string]any)[string(step)]
		case spec.Index:
			value = value.([]any)[step]
		}
	}
	return value
}
