package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/solve"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

const (
	// UnfilledStep is the only step of a test that lacks an expected result. No team may own it.
	UnfilledStep = "a person has filled in the expected result of this test"
	unfilledTag  = "@unfilled"
	// namedAfter is how many categories name a test of a model that has no outline.
	namedAfter = 4
)

// script is a model's file as Gherkin, line for line, and then the outline if the file has none.
// So a step has the same line in a result as in the model.
type script struct {
	lines []string
	// name and tags are the outline's.
	name string
	tags []string
}

// readScript takes the lines of a file, and beside them those that are Gherkin.
func (r *reader) readScript(lines, steps []string, outlined bool) {
	if r.faults != nil {
		return
	}
	for i, written := range lines {
		if l := newLine(i+1, written); steps[i] == "" && l.text != "" {
			steps[i] = comment(strings.TrimRightFunc(written, blank))
		}
	}
	if !outlined {
		steps = append(steps, r.plainOutline()...)
	}
	r.script.lines = steps
	probe := append(slices.Clip(steps), examples([][]string{r.Names(), make([]string, len(r.Categories))})...)
	d, err := gherkin.Parse(r.URI, strings.Join(probe, "\n"))
	for _, fault := range gherkin.Errors(err) {
		r.fail(min(fault.Line, len(lines)), "%s", fault.Message)
	}
	if err == nil {
		r.checkOutline(d, len(lines))
	}
}

// languageOrder is the one comment that Gherkin obeys.
var languageOrder = regexp.MustCompile(`^\s*#\s*language\s*:`)

func comment(written string) string {
	for !strings.HasPrefix(strings.TrimLeft(written, " \t"), "#") || languageOrder.MatchString(written) {
		written = "# " + written
	}
	return written
}

// plainOutline hands a whole test to one step.
func (m *Model) plainOutline() []string {
	var placeholders []string
	for _, name := range m.Names() {
		placeholders = append(placeholders, "<"+name+">")
	}
	return append([]string{
		"", "Scenario Outline: " + strings.Join(placeholders[:min(m.Inputs, namedAfter)], ", "),
		fmt.Sprintf("  * the model %q is tested with:", m.Name),
	}, table("    ", [][]string{m.Names(), placeholders})...)
}

func (r *reader) checkOutline(d *gherkin.Document, last int) {
	if len(d.Scenarios) != 1 || d.Scenarios[0].Row == nil {
		r.fail(last, "the model's examples cannot follow its outline; end the Gherkin with the outline's last step")
		return
	}
	s := d.Scenarios[0]
	if len(s.Definition.Steps) == 0 {
		r.fail(int(s.Definition.Location.Line), "the outline has no steps, so its tests would pass without testing anything; add some")
	}
	for _, p := range s.Placeholders() {
		if nearest := spelling.Nearest(p.Name, p.Columns); p.InText || spelling.Slip(p.Name, nearest) {
			r.fail(int(s.Steps[p.Step].Location.Line), "%s", r.noCategory(p.Name))
		}
	}
	r.script.name = s.Definition.Name
	for _, tag := range slices.Concat(s.Definition.Tags, s.Examples.Tags) {
		r.script.tags = append(r.script.tags, tag.Name)
	}
}

// Gherkin returns the suite as a feature file.
func (s *Suite) Gherkin() (string, error) {
	if err := s.checkValues(); err != nil {
		return "", err
	}
	filled := [][]string{s.Names()}
	open := [][]string{s.Names()}
	for _, test := range s.Tests {
		if test.Unfilled() {
			open = append(open, s.Values(test))
		} else {
			filled = append(filled, s.Values(test))
		}
	}
	lines := slices.Concat(s.script.lines, []string{"", "  # Generated: " + s.Summary()}, examples(filled))
	if len(open) > 1 {
		lines = slices.Concat(lines, []string{
			"", `# No constraint gives the results marked ?. Add one, or fill these rows in under "Tests:" in the model.`,
			strings.Join(append(slices.Clip(s.script.tags), unfilledTag), " "), strings.TrimSpace("Scenario Outline: " + s.script.name), "  Then " + UnfilledStep, "",
		}, examples(open))
	}
	return strings.Join(lines, "\n") + "\n", nil
}

// checkValues refuses what Gherkin would not hand to a step as it was written.
func (m *Model) checkValues() error {
	for i, c := range m.Categories {
		for _, choice := range c.Choices {
			if choice.Value != strings.TrimFunc(choice.Value, blank) {
				return m.fault(choice.Line, "Gherkin drops the spaces around %q; write them in the step instead", choice.Value)
			}
			values := strings.Join(choice.values(), " | ")
			for _, later := range m.Categories[i+1:] {
				if strings.Contains(values, "<") && strings.Contains(values, "<"+later.Name+">") {
					return m.fault(choice.Line, "Gherkin would fill in <%s> inside %q; rename the category %[1]q", later.Name, values)
				}
			}
		}
	}
	return nil
}

// Values returns what stands for each of a test's choices in a step.
func (m *Model) Values(test Test) []string {
	texts := m.texts(test, func(c *Choice) string { return c.Value })
	for column, alias := range test.aliases {
		texts[column] = alias
	}
	return texts
}

// Choices returns the names of a test's choices.
func (m *Model) Choices(test Test) []string {
	return m.texts(test, func(c *Choice) string { return c.Name })
}

func (m *Model) texts(test Test, of func(*Choice) string) []string {
	texts := make([]string, len(test.Row))
	for column, value := range test.Row {
		texts[column] = unfilled
		if value != solve.Open {
			texts[column] = of(m.Categories[column].Choices[value])
		}
	}
	return texts
}

// Section returns the suite as the "Tests:" section of its model.
func (s *Suite) Section() string {
	rows := [][]string{s.Names()}
	for _, test := range s.Tests {
		rows = append(rows, s.Choices(test))
	}
	return tests + ":\n" + strings.Join(table("  ", rows), "\n") + "\n"
}

func examples(rows [][]string) []string {
	return append([]string{"  Examples:"}, table("    ", rows)...)
}

var cellEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`)

// maxPadding keeps one long cell from widening every row.
const maxPadding = 60

func table(indent string, rows [][]string) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], min(uniseg.StringWidth(cellEscapes.Replace(cell)), maxPadding))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			cell = cellEscapes.Replace(cell)
			line.WriteString(" " + cell + strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(cell), 0)) + " |")
		}
		lines[r] = indent + "|" + line.String()
	}
	return lines
}
