package match

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

// minSlipped is the length from which a name is not one letter away from many others, as id is from ip.
const minSlipped = 4

var separators = strings.NewReplacer("_", "", "-", "")

// SimilarName returns the first of the names that a missing one is probably a misspelling of, or "".
func SimilarName(missing string, names []string) string {
	typed := separators.Replace(missing)
	for _, name := range names {
		word := separators.Replace(name)
		if strings.EqualFold(typed, word) {
			return name
		}
		if max(len(typed), len(word)) >= minSlipped && digitsOf(typed) == digitsOf(word) && spelling.Slip(typed, word) {
			return name
		}
	}
	return ""
}

// digitsOf tells line1 from line2.
func digitsOf(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool { return !unicode.IsDigit(c) }), "")
}

// namesIn returns those of the fields, headers, elements and attributes that the values have, in order.
func namesIn(values ...any) []string {
	var names []string
	for _, value := range values {
		switch value := value.(type) {
		case map[string]any:
			names = slices.AppendSeq(names, maps.Keys(value))
		case Headers:
			names = slices.AppendSeq(names, maps.Keys(value))
		case element:
			names = append(names, value.names()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// misspelt doubts a name that none of the parents has. A name that the expectation also checks is known to be another.
func misspelt(name string, parents []any, checked []string) *doubt {
	names := namesIn(parents...)
	if slices.Contains(names, name) {
		return nil
	}
	names = slices.DeleteFunc(names, func(other string) bool {
		return slices.ContainsFunc(checked, func(known string) bool { return known != name && strings.EqualFold(known, other) })
	})
	similar := SimilarName(name, names)
	if similar == "" {
		return nil
	}
	return &doubt{doubtful, fmt.Sprintf("there is no %s, but there is %s; correct the name, or check both fields in one object", show(name), show(similar))}
}

// meantAsPath doubts a missing name such as user.password, where the object has a user to look into.
func meantAsPath(name string, object any) *doubt {
	end := strings.IndexAny(name, ".[/")
	if end <= 0 {
		return nil
	}
	first := name[:end]
	if is[Absent](fieldOf(object, first)) {
		first = SimilarName(first, namesIn(object))
	}
	if kind := typeOf(fieldOf(object, first)); kind != "object" && kind != "array" {
		return nil
	}
	return &doubt{doubtful, "that is the name of one field; to look into " + show(first) + ", write a path that starts with $."}
}
