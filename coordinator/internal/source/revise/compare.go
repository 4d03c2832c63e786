package revise

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Line is one of a comparison. It has no number in the version that lacks it.
type Line struct {
	Before, After int
	Text          string
}

// Compare returns the stretches in which two versions differ, each with a few lines around it.
func Compare(before, after string) ([][]Line, error) {
	before = ended(before)
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, ended(after)), udiff.DefaultContextLines)
	var stretches [][]Line
	shift := 0
	for _, hunk := range diff.Hunks {
		var lines []Line
		next := hunk.FromLine
		for _, l := range hunk.Lines {
			line := Line{next, next + shift, strings.TrimSuffix(l.Content, "\n")}
			switch l.Kind {
			case udiff.Insert:
				line.Before = 0
				shift++
			case udiff.Delete:
				line.After = 0
				shift--
				next++
			default:
				next++
			}
			lines = append(lines, line)
		}
		stretches = append(stretches, lines)
	}
	return stretches, err
}
