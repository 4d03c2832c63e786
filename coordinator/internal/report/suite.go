package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/model"
)

// Suite writes a model's suite as gherkin, tsv, csv, json, matrix, or as the model's own section of tests.
func Suite(w io.Writer, s *model.Suite, format string) error {
	rows := [][]string{s.Names()}
	for _, test := range s.Tests {
		rows = append(rows, s.Values(test))
	}
	var text string
	var err error
	switch format {
	case "csv":
		return separated(w, rows, ',')
	case "tsv":
		return separated(w, rows, '\t')
	case "json":
		return indented(w, newJSONSuite(s))
	case "matrix":
		text = numbered(s) + "\n" + matrix(s.Coverage, len(s.Tests), strconv.Itoa)
	case "tests":
		text = s.Section()
	default:
		text, err = s.Gherkin()
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, text)
	return err
}

func indented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

type jsonSuite struct {
	Model        string           `json:"model"`
	Categories   []string         `json:"categories"`
	Results      []string         `json:"results"`
	Strength     int              `json:"strength"`
	Combinations int              `json:"combinations,omitempty"`
	Minimal      bool             `json:"minimal"`
	AtLeast      int              `json:"atLeast"`
	Tests        []jsonTest       `json:"tests"`
	Coverage     []model.Coverage `json:"coverage"`
	Findings     []model.Finding  `json:"findings"`
}

// jsonTest has null for a result that nobody gave.
type jsonTest struct {
	Choices  map[string]*string `json:"choices"`
	Values   map[string]*string `json:"values"`
	Unfilled bool               `json:"unfilled"`
	KeptFrom string             `json:"keptFrom,omitempty"`
}

func newJSONSuite(s *model.Suite) jsonSuite {
	names := s.Names()
	j := jsonSuite{
		Model: s.Name, Categories: names[:s.Inputs], Results: names[s.Inputs:], Strength: s.Strength, Combinations: s.Combinations,
		Minimal: s.Minimal(), AtLeast: s.AtLeast, Coverage: s.Coverage, Findings: s.Findings,
	}
	for _, test := range s.Tests {
		t := jsonTest{Choices: map[string]*string{}, Values: map[string]*string{}, Unfilled: test.Unfilled()}
		values := s.Values(test)
		for column, c := range s.Categories {
			t.Choices[c.Name] = nil
			t.Values[c.Name] = nil
			if test.Row[column] >= 0 {
				t.Choices[c.Name] = &c.Choices[test.Row[column]].Name
				t.Values[c.Name] = &values[column]
			}
		}
		if test.Line > 0 {
			t.KeptFrom = fmt.Sprintf("%s:%d", test.URI, test.Line)
		}
		j.Tests = append(j.Tests, t)
	}
	return j
}

func numbered(s *model.Suite) string {
	rows := [][]string{append([]string{"test"}, s.Names()...)}
	for i, test := range s.Tests {
		rows = append(rows, append([]string{strconv.Itoa(i + 1)}, s.Choices(test)...))
	}
	return strings.Join(Columns(rows, "  "), "\n") + "\n"
}

// matrix has a row for each choice and constraint, and a column for each test.
func matrix(coverage []model.Coverage, tests int, heading func(test int) string) string {
	rows := [][]string{{"covers"}}
	for i := range tests {
		rows[0] = append(rows[0], heading(i+1))
	}
	for _, c := range coverage {
		row := slices.Repeat([]string{"."}, tests+1)
		row[0] = c.Of
		for _, test := range c.Tests {
			row[test] = "x"
		}
		rows = append(rows, row)
	}
	return strings.Join(Columns(rows, "  "), "\n") + "\n"
}

// maxMissing keeps a review readable. Its JSON has all.
const maxMissing = 100

// Review writes what a table lacks: as json, as a list, or as that after a matrix whose columns are the table's lines.
func Review(w io.Writer, r *model.Review, format string) error {
	if format == "json" {
		return indented(w, r)
	}
	var out strings.Builder
	if format == "matrix" {
		out.WriteString(matrix(r.Coverage, len(r.Rows), func(test int) string { return strconv.Itoa(r.Rows[test-1]) }) + "\n")
	}
	for _, finding := range r.Findings {
		fmt.Fprintln(&out, finding)
	}
	for _, line := range r.Idle {
		fmt.Fprintf(&out, "%s:%d: the row adds nothing\n", r.URI, line)
	}
	for _, missing := range r.Missing[:min(len(r.Missing), maxMissing)] {
		fmt.Fprintf(&out, "%s: no row covers %s\n", r.URI, missing)
	}
	if more := len(r.Missing) - maxMissing; more > 0 {
		fmt.Fprintf(&out, "%s: and %d more, which --format json lists\n", r.URI, more)
	}
	fmt.Fprintf(&out, "%s, of which %d can go; %d invalid; %d missing.\n", Count(len(r.Rows), "valid row"), len(r.Idle), r.Invalid, len(r.Missing))
	if len(r.Missing) > 0 {
		out.WriteString("--keep in place of --review completes the table.\n")
	}
	_, err := io.WriteString(w, Plain(out.String()))
	return err
}
