package bpmn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

var (
	blockMarkup = regexp.MustCompile(`(?i)^\s*<(?:html|body|p|div|ul|ol|table|span|h\d)\b`)
	bullet      = regexp.MustCompile(`^(?:[-*•◦▪–]|\d+[.)])[\s\pZ]+`)
	keyword     = regexp.MustCompile(`(?i)^(given|when|then|and|but)[\s\pZ]+`)
)

// documentation returns an element's lines, or nil if they are all blank.
func documentation(n *node) []string {
	var lines []string
	for _, d := range n.all("documentation") {
		written := d.text.String()
		if blockMarkup.MatchString(written) {
			written = withoutMarkup(written, " ")
		} else if d.children != nil || strings.Contains(d.attributes["textFormat"], "html") && strings.Contains(written, "<") {
			written = withoutMarkup(written, "\n")
		}
		if strings.TrimSpace(written) != "" {
			lines = append(lines, text.Lines(written)...)
		}
	}
	return lines
}

var cellEscapes = strings.NewReplacer(`\`, `\\`, `|`, `\|`)

// withoutMarkup gives each block of HTML a line, and makes Gherkin's tables of its tables. A line break in its source becomes newline.
func withoutMarkup(markup, newline string) string {
	var out strings.Builder
	inRow := false
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(markup)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		starts := token.Type != html.EndTagToken
		atLineStart := strings.HasSuffix(out.String(), "\n")
		switch {
		case token.Type == html.TextToken && atLineStart && strings.Trim(token.Data, " \t\r\n") == "":
		case token.Type == html.TextToken && inRow:
			out.WriteString(cellEscapes.Replace(strings.ReplaceAll(token.Data, "\n", " ")))
		case token.Type == html.TextToken && !hidden:
			out.WriteString(strings.ReplaceAll(token.Data, "\n", newline))
		case token.DataAtom == atom.Style, token.DataAtom == atom.Script, token.DataAtom == atom.Title:
			hidden = starts
		case token.DataAtom == atom.Tr:
			inRow = starts
			out.WriteString("\n")
			if starts {
				out.WriteString("| ")
			}
		case (token.DataAtom == atom.Td || token.DataAtom == atom.Th) && !starts:
			out.WriteString(" | ")
		case !inRow && starts && token.DataAtom == atom.Br,
			!inRow && !atLineStart && slices.Contains([]atom.Atom{atom.P, atom.Div, atom.Li, atom.H1, atom.H2, atom.H3, atom.H4}, token.DataAtom):
			out.WriteString("\n")
		}
	}
	return strings.ReplaceAll(out.String(), "\u00A0", " ")
}

// step is a sentence, with the lines of its table or doc string.
type step struct {
	keyword, text string
	below         []string
	// checks is for Then, and for what And or But adds to it.
	checks bool
}

func (s step) isCheck() bool { return s.checks }

// writtenSteps returns the steps of an element's documentation.
func writtenSteps(n *node) (steps []step, err error) {
	fence := ""
	for _, written := range documentation(n) {
		line := strings.TrimSpace(written)
		opens := gherkin.OpensDocString(line)
		switch {
		case fence == "" && (line == "" || strings.HasPrefix(line, "#")):
		case fence == "" && !opens && !strings.HasPrefix(line, "|"):
			steps = append(steps, newStep(bullet.ReplaceAllString(line, ""), len(steps) > 0 && steps[len(steps)-1].checks))
		case steps == nil:
			return nil, refusal(n, "has a table or doc string with no sentence above it")
		default:
			if fence == "" && opens {
				fence = line[:3]
			} else if fence != "" && strings.HasPrefix(line, fence) {
				fence = ""
			}
			last := &steps[len(steps)-1]
			if fence != "" {
				// A doc string keeps its indentation.
				line = written
			}
			last.below = append(last.below, line)
		}
	}
	if fence != "" {
		return nil, refusal(n, "has a doc string with no "+fence+" at its end")
	}
	return steps, nil
}

func newStep(line string, afterCheck bool) step {
	found := keyword.FindStringSubmatch(line)
	if found == nil {
		return step{keyword: "*", text: line, checks: afterCheck}
	}
	word := strings.ToUpper(found[1][:1]) + strings.ToLower(found[1][1:])
	return step{keyword: word, text: line[len(found[0]):], checks: word == "Then" || afterCheck && (word == "And" || word == "But")}
}

// strayStep refuses a step in the documentation of what is not on a path. A pool or a lane may
// have a description, so there only a line with a keyword counts.
func (d *Diagram) strayStep() (err error) {
	d.root.walk(func(n *node) {
		if err != nil || isFlowNode(n) || n.name.Space != modelNamespace {
			return
		}
		anyLine := slices.Contains([]string{"messageFlow", "sequenceFlow", "message"}, n.kind())
		for _, line := range documentation(n) {
			line = bullet.ReplaceAllString(strings.TrimSpace(line), "")
			if keyword.MatchString(line) || anyLine && line != "" && !strings.HasPrefix(line, "#") {
				err = refusal(n, fmt.Sprintf("has %.60q in its documentation, where no step runs; move it to a task or an event, or start the line with #", line))
				return
			}
		}
	})
	return err
}
