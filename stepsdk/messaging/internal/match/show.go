package match

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/internal/mask"
)

const (
	maxShownBytes = 120
	maxShownKeys  = 8
	// maxDifferences leaves room in a failure for the reply itself.
	maxDifferences = 20
)

// Mismatch is the error of a reply that is not as expected.
type Mismatch struct {
	// Differences has a line for each of the first ones, with its path.
	Differences []string
	// More counts the others.
	More int
	// Doubtful says that nothing surely differs or is missing: the reply only could not be compared, as with "5" for 5.
	Doubtful bool
}

func (m *Mismatch) Error() string {
	text := strings.Join(m.Differences, "\n")
	if m.More > 0 {
		text += fmt.Sprintf("\nand %d more differences", m.More)
	}
	return text
}

// shownValue finds what [show] makes of a text or a number.
var shownValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]{2,}`)

// namesCredential says whether a path goes through a field such as password.
// The coordinator hides such a value only right beside its name, which it is not in a difference.
func namesCredential(path string) bool {
	names := strings.FieldsFunc(path, func(c rune) bool { return strings.ContainsRune(`.,/[]()@'"`, c) })
	return slices.ContainsFunc(names, func(name string) bool { return new(mask.Masker).Field(name, "x7Kq9-sample") == mask.Hidden })
}

func withoutValues(shown string) string {
	return shownValue.ReplaceAllLiteralString(shown, mask.Hidden)
}

// show describes a value in a line.
func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case Absent:
		return "nothing"
	case string:
		return showText(value)
	case Text:
		return showText(string(value))
	case json.Number:
		if len(value) > maxShownBytes {
			return fmt.Sprintf("a number of %d characters", len(value))
		}
		return string(value)
	case []any:
		return "a list of " + count(len(value), "item")
	case map[string]any:
		return showObject(value)
	case Headers:
		return "headers"
	case element:
		return show(value.content())
	case found:
		return showFound(value)
	case Object:
		return "an object"
	}
	return fmt.Sprint(value)
}

// showText cuts only between words, as half of a secret would not be recognised and hidden.
func showText(text string) string {
	if len(text) <= maxShownBytes {
		return strconv.Quote(text)
	}
	length := count(utf8.RuneCountInString(text), "character")
	end := strings.LastIndexAny(text[:maxShownBytes], " \t\r\n")
	if end <= 0 {
		return "a text of " + length
	}
	return fmt.Sprintf("%q… (%s)", text[:end], length)
}

func showObject(object map[string]any) string {
	if len(object) == 0 {
		return "an empty object"
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(object))[:min(len(object), maxShownKeys)] {
		keys = append(keys, show(key))
	}
	if len(object) > maxShownKeys {
		keys = append(keys, "…")
	}
	return "an object with " + strings.Join(keys, ", ")
}

func showFound(all found) string {
	switch len(all) {
	case 0:
		return "nothing"
	case 1:
		return show(all[0])
	}
	return fmt.Sprintf("%d values, the first of them %s", len(all), show(all[0]))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
