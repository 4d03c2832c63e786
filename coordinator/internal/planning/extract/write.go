package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	stepIndent = "  "
	dataIndent = "    "
	// unknownValue is matched as a <name> is.
	unknownValue = "${param.unknown}"
)

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
}

// replacedBy returns the file with a sentence in the place of the passage.
func (p *passage) replacedBy(sentence string) string {
	indent := indentOf(p.lines[lineOf(p.steps[0])-1])
	use := []string{indent + p.steps[0].Keyword + sentence}
	for _, mark := range p.marks() {
		use = append(use, indent+stepIndent+mark)
	}
	lines := slices.Clone(p.lines)
	p.keepTypeAfter(lines)
	return strings.Join(slices.Replace(lines, p.first-1, p.last, use...), "\n")
}

// definition returns the passage as a composite step, with its comments.
func (p *passage) definition(sentence string, parameters []*Parameter) string {
	lines := slices.Clone(p.lines)
	for n := p.first; n <= p.last; n++ {
		lines[n-1] = indented(stepIndent, strings.TrimSpace(lines[n-1]))
		if mark := p.markAt(n); mark != "" {
			lines[n-1] = dataIndent + mark
		}
	}
	for i, step := range p.steps {
		keyword := step.Keyword
		if i == 0 {
			keyword = p.ownKeyword(step, p.bound[0].GetKeywordType())
		}
		lines[lineOf(step)-1] = stepIndent + keyword + p.withNames(step.Text, parameters, func(value string) []span { return p.placesInStep(i, value) })
		p.writeTable(lines, step.DataTable, parameters)
		p.writeDocString(lines, step.DocString, parameters)
	}
	return gherkin.StepKeyword + ": " + heading(sentence, parameters) + "\n" + strings.Join(lines[p.first-1:p.last], "\n") + "\n"
}

func indented(indent, line string) string {
	if line == "" {
		return ""
	}
	return indent + line
}

var expressionEscapes = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `{`, `\{`, `/`, `\/`)

func heading(sentence string, parameters []*Parameter) string {
	var out strings.Builder
	copied := 0
	for _, parameter := range parameters {
		out.WriteString(expressionEscapes.Replace(sentence[copied:parameter.at.start]))
		out.WriteString("{" + strings.TrimSuffix(parameter.Name+":"+parameter.Type, ":") + "}")
		copied = parameter.at.end
	}
	return out.String() + expressionEscapes.Replace(sentence[copied:])
}

// withNames puts the name of each parameter in the places of its value.
func (p *passage) withNames(text string, parameters []*Parameter, places func(value string) []span) string {
	var found []Parameter
	for _, parameter := range slices.SortedFunc(slices.Values(parameters), func(a, b *Parameter) int { return longestFirst(a.Value, b.Value) }) {
		for _, at := range places(parameter.Value) {
			if !slices.ContainsFunc(found, func(other Parameter) bool { return other.at.overlaps(at) }) {
				found = append(found, Parameter{Name: parameter.Name, at: at})
			}
		}
	}
	slices.SortFunc(found, func(a, b Parameter) int { return a.at.start - b.at.start })
	var out strings.Builder
	copied := 0
	for _, place := range found {
		out.WriteString(p.plain(text[copied:place.at.start]) + "<" + place.Name + ">")
		copied = place.at.end
	}
	return out.String() + p.plain(text[copied:])
}

// plain keeps a text of a feature file from being read as having a <name>.
func (p *passage) plain(text string) string {
	if composite.IsFile(p.document.URI) {
		return text
	}
	return composite.Escape(text)
}

// has says whether a value stands where a <name> can take its place.
func (p *passage) has(value string) bool {
	for i, step := range p.steps {
		inData := func(text string) bool { return len(p.placesInData(text, value)) > 0 }
		if len(p.placesInStep(i, value)) > 0 || slices.ContainsFunc(dataOf(step), inData) {
			return true
		}
	}
	return false
}

func dataOf(step *messages.Step) []string {
	var texts []string
	if step.DocString != nil {
		texts = append(texts, step.DocString.MediaType, step.DocString.Content)
	}
	if step.DataTable == nil {
		return texts
	}
	for _, row := range step.DataTable.Rows {
		for _, cell := range row.Cells {
			texts = append(texts, cell.Value)
		}
	}
	return texts
}

var anyPlaceholder = regexp.MustCompile(`<[^<>]+>`)

// places leaves out those inside a placeholder.
func (p *passage) places(text, value string) []span {
	places := occurrences(text, value)
	if _, placeholder := p.placeholders[value]; placeholder {
		return places
	}
	for _, found := range anyPlaceholder.FindAllStringIndex(text, -1) {
		places = slices.DeleteFunc(places, span{found[0], found[1]}.overlaps)
	}
	return places
}

// placesInData has none for a number with a decimal comma, which a parameter would turn into a point.
func (p *passage) placesInData(text, value string) []span {
	if number.HasDecimalComma(p.document.Language()) && typeOf(value) == "float" && number.Find(value) != nil {
		return nil
	}
	return p.places(text, value)
}

// placesInStep leaves out those where the value is part of the wait, or a word of the pattern. A placeholder has no such choice.
func (p *passage) placesInStep(i int, value string) []span {
	text := p.steps[i].Text
	places := p.places(text, value)
	if _, placeholder := p.placeholders[value]; placeholder {
		return places
	}
	was := p.bound[i]
	return slices.DeleteFunc(places, func(at span) bool {
		probe := &recordv1.Step{
			Text: p.withUnknowns(text[:at.start] + unknownValue + text[at.end:]), KeywordType: was.GetKeywordType(), Language: was.GetLanguage(), ChosenTeam: was.GetChosenTeam(),
		}
		if err := p.planner.Bind(probe); err != nil {
			return true
		}
		return plan.Owner(probe).GetDefinitionId() != plan.Owner(was).GetDefinitionId() || probe.GetWait().GetText() != was.GetWait().GetText()
	})
}

func (p *passage) withUnknowns(text string) string {
	for placeholder := range p.placeholders {
		text = strings.ReplaceAll(text, placeholder, unknownValue)
	}
	return text
}

func (p *passage) dataWithNames(text string, parameters []*Parameter) string {
	return p.withNames(text, parameters, func(value string) []span { return p.placesInData(text, value) })
}

var cellEscapes = strings.NewReplacer(`\`, `\\`, `|`, `\|`, "\n", `\n`)

// writeTable aligns it.
func (p *passage) writeTable(lines []string, table *messages.DataTable, parameters []*Parameter) {
	if table == nil || len(table.Rows[0].Cells) == 0 {
		return
	}
	widths := make([]int, len(table.Rows[0].Cells))
	rows := make([][]string, len(table.Rows))
	for r, row := range table.Rows {
		for c, cell := range row.Cells {
			written := cellEscapes.Replace(p.dataWithNames(cell.Value, parameters))
			rows[r] = append(rows[r], written)
			widths[c] = max(widths[c], utf8.RuneCountInString(written))
		}
	}
	for r, row := range table.Rows {
		for c, cell := range rows[r] {
			rows[r][c] = cell + strings.Repeat(" ", widths[c]-utf8.RuneCountInString(cell))
		}
		lines[row.Location.Line-1] = dataIndent + "| " + strings.Join(rows[r], " | ") + " |"
	}
}

// writeDocString keeps each line as far from the delimiter as it was.
func (p *passage) writeDocString(lines []string, doc *messages.DocString, parameters []*Parameter) {
	if doc == nil {
		return
	}
	opening := int(doc.Location.Line)
	margin := len(indentOf(p.lines[opening-1]))
	for n := opening; n <= p.endOfDocString(doc); n++ {
		line := p.lines[n-1]
		blanks := len(line) - len(strings.TrimLeft(line, " \t"))
		lines[n-1] = indented(dataIndent, p.dataWithNames(line[min(margin, blanks):], parameters))
	}
}
