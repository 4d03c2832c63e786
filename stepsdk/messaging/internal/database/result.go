package database

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

const (
	maxRows  = 1000
	maxBytes = 1 << 20
)

var errTooLarge = fmt.Errorf("the result is larger than the limit of %d MiB; select less", maxBytes>>20)

// result collects what a statement gives.
type result struct {
	columns  []string
	rows     []any
	bytes    int
	affected int64
	// failure says why the rows cannot be judged. The statement has run all the same.
	failure error
}

func (r *result) setColumns(names []string) {
	r.columns = names
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			r.failure = fmt.Errorf("two columns have the name %q; rename one with AS", name)
		}
	}
}

// add takes a row as the server has sent it, in which nil is NULL.
func (r *result) add(cells [][]byte, decode func(column int, cell []byte) any) {
	for _, cell := range cells {
		r.bytes += len(cell)
	}
	switch {
	case r.failure != nil:
		return
	case len(r.rows) == maxRows:
		r.failure = fmt.Errorf("the result has more than the limit of %d rows; select fewer, or count them", maxRows)
		return
	case r.bytes > maxBytes:
		r.failure = errTooLarge
		return
	}
	row := map[string]any{}
	for i, cell := range cells {
		row[r.columns[i]] = nil
		if cell != nil {
			row[r.columns[i]] = decode(i, cell)
		}
	}
	r.rows = append(r.rows, row)
}

var zeroFill = regexp.MustCompile(`^0+(\d)`)

// number leaves NaN and Infinity as text.
func number(text string) any {
	text = zeroFill.ReplaceAllString(text, "$1")
	if !json.Valid([]byte(text)) {
		return text
	}
	return json.Number(text)
}

func jsonValue(cell []byte) any {
	value, err := match.DecodeJSON(cell)
	if err != nil {
		return match.Unreadable(fmt.Sprintf("the column cannot be read as JSON: %v", err))
	}
	return value
}

// localTime writes "2031-05-17 09:30:00.250000" as "2031-05-17T09:30:00.25".
func localTime(text string) string {
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return strings.Replace(text, " ", "T", 1)
}
