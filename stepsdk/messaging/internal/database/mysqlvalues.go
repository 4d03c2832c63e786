package database

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var (
	decimal     = regexp.MustCompile(`^-?\d{1,35}(?:\.(\d{1,30}))?$`)
	arithmetic  = []string{"+", "-", "*", "/", "%", "DIV", "MOD"}
	comparisons = []string{"=", "<", ">", "!", "LIKE"}
)

// bindMySQL chooses between text and a number for each value, as MySQL converts them silently in both directions.
// A number equals every text that starts like it. Text is exact beside a numeric column, but elsewhere it becomes a float.
func bindMySQL(s statement, values []any) (string, []any) {
	arguments := slices.Clone(values)
	text := s.withPlaceholders(func(n int, before, after []token) string {
		switch values[n].(type) {
		case nil, bool:
			return "?"
		}
		text := template.TextOf(values[n])
		arguments[n] = text
		digits := decimal.FindStringSubmatch(text)
		if digits == nil || !standsAsNumber(values[n], before, after) {
			return "?"
		}
		integer, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Sprintf("CAST(? AS DECIMAL(65, %d))", len(digits[1]))
		}
		arguments[n] = integer
		return "?"
	})
	return text, arguments
}

// standsAsNumber is for a value that looks like one.
func standsAsNumber(value any, before, after []token) bool {
	back := func(n int) string {
		if n > len(before) {
			return ""
		}
		return before[len(before)-n].text
	}
	next := ""
	if len(after) > 0 {
		next = after[0].text
	}
	_, isNumber := value.(json.Number)
	_, isText := value.(string)
	list, inList := listAround(before, after)
	switch {
	case slices.Contains(arithmetic, back(1)), slices.Contains(arithmetic, next):
		return true
	case back(1) == "LIMIT", back(1) == "OFFSET", back(1) == "," && back(3) == "LIMIT":
		return true
	case slices.Contains(comparisons, back(1)), slices.Contains(comparisons, next):
		return false
	case back(1) == "BETWEEN", back(1) == "AND":
		return !isText
	case inList:
		return slices.ContainsFunc(list, func(t token) bool { return decimal.MatchString(t.text) })
	}
	return isNumber
}

// listAround returns the other tokens of the IN (…) that a value stands in.
func listAround(before, after []token) ([]token, bool) {
	start := len(before) - 1
	for start > 0 && before[start].text != "(" && before[start].text != ")" {
		start--
	}
	end := slices.IndexFunc(after, func(t token) bool { return t.text == ")" })
	if start == 0 || before[start].text != "(" || before[start-1].text != "IN" || end < 0 {
		return nil, false
	}
	return slices.Concat(before[start+1:], after[:end]), true
}
