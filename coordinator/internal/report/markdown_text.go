package report

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

const (
	// maxMarkdown keeps a summary, with some lines around it, below the 65,536 characters of a comment on GitHub.
	maxMarkdown = 60_000
	// maxMarkdownItems bounds each list, and maxCode each text in it.
	maxMarkdownItems = 10
	maxCode          = 250
)

// markdown is a summary for a pull request. Any text that is not our own must go through [code].
// It has no tables, in which even code needs escapes.
type markdown struct {
	out  strings.Builder
	full bool
}

func (m *markdown) line(line string) {
	if m.full {
		return
	}
	if m.out.Len()+len(line) > maxMarkdown {
		m.full = true
		line = "\nThe rest is left out, to fit into a comment."
	}
	m.out.WriteString(line + "\n")
}

func (m *markdown) paragraph(words string) {
	if words != "" {
		m.line("\n" + words)
	}
}

// list shows the first items, which may have lists of their own.
func (m *markdown) list(title string, items []string, total int) {
	if len(items) == 0 {
		return
	}
	m.paragraph("**" + title + "**\n")
	shown := items[:min(len(items), maxMarkdownItems)]
	for _, item := range shown {
		m.line("- " + item)
	}
	if total > len(shown) {
		m.line(fmt.Sprintf("- and %d more", total-len(shown)))
	}
}

// texts is list for lines that are not our own.
func (m *markdown) texts(title string, lines []string) { m.list(title, codes(lines), len(lines)) }

var backticks = regexp.MustCompile("`+")

// code shows text as it is, on one line. Backslashes would not do: GitHub and GitLab
// look for mentions, issue numbers and links after they have read those, but never in code.
func code(words string) string {
	words = text.Clip(visible(Line(words)), maxCode)
	if strings.TrimSpace(words) == "" {
		return ""
	}
	inside := backticks.FindAllString(words, -1)
	// The shortest fence that it lacks: GitHub reads none of more than 80 backticks.
	fence := "`"
	for slices.Contains(inside, fence) {
		fence += "`"
	}
	if inside != nil || strings.HasPrefix(words, " ") {
		words = " " + words + " "
	}
	return fence + words + fence
}

func codes(lines []string) []string {
	var all []string
	for _, line := range lines {
		all = append(all, code(line))
	}
	return all
}

// visible spells out the characters that would turn the rest of a line round, or break it.
func visible(words string) string {
	var out strings.Builder
	for _, r := range words {
		if unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var linkEscapes = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "`", "%60", `\`, "%5C", `"`, "%22")

// link returns a label that leads to a page of the web. With no such address, it is only the label.
func link(label, address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return label
	}
	u.User = nil
	return "[" + label + "](" + linkEscapes.Replace(u.String()) + ")"
}
