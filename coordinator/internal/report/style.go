package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Style says whether text for a terminal has colours.
type Style bool

// The colours, as the terminal's codes.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (s Style) paint(colour, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Bold stresses text.
func (s Style) Bold(text string) string { return s.paint(bold, text) }

// Faint plays text down.
func (s Style) Faint(text string) string { return s.paint(faint, text) }

type look struct{ mark, colour string }

var looks = map[recordv1.Status]look{
	recordv1.Status_STATUS_PASSED: {"✓", green}, recordv1.Status_STATUS_SKIPPED: {"-", cyan},
	recordv1.Status_STATUS_NOT_RUN: {"-", cyan}, recordv1.Status_STATUS_PENDING: {"…", yellow},
	recordv1.Status_STATUS_UNDEFINED: {"?", yellow}, recordv1.Status_STATUS_CANCELLED: {"!", yellow},
	recordv1.Status_STATUS_OUTCOME_UNKNOWN: {"!", red},
}

func lookOf(status recordv1.Status) look {
	if l, ok := looks[status]; ok {
		return l
	}
	return look{"✗", red}
}

// Plain keeps text from users and teams from steering the terminal. Line breaks stay.
func Plain(text string) string {
	steers := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if !strings.ContainsFunc(text, steers) {
		return text
	}
	var out strings.Builder
	for _, r := range colourCodes.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "") {
		if steers(r) {
			fmt.Fprintf(&out, `\x%02x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var colourCodes = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Line is [Plain] for text that must stay on one line.
func Line(text string) string { return oneLine.Replace(Plain(text)) }

var oneLine = strings.NewReplacer("\n", `\n`, "\t", " ")

func width(text string) int {
	for i := range len(text) {
		if text[i] >= 0x80 {
			return uniseg.StringWidth(text)
		}
	}
	return len(text)
}

func padding(text string, to int) string { return strings.Repeat(" ", max(0, to-width(text))) }

// maxColumn keeps one long cell from pushing all other rows aside.
const maxColumn = 90

// Columns lines up rows of cells, and returns one line for each.
func Columns(rows [][]string, gap string) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(width(Line(cell)), maxColumn))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(Line(cell) + padding(Line(cell), widths[i]) + gap)
		}
		lines[r] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by) + "\n"
}
