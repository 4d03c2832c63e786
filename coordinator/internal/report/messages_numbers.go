package report

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
)

// withWrittenNumbers puts the numbers of a matched text back as the step has them. It also returns
// what an offset in matched has become. It works from the right, since matched lacks the step's wait.
func withWrittenNumbers(matched, step, language string) (string, func(int) int) {
	type change struct{ end, growth int }
	var changes []change
	if number.HasDecimalComma(language) {
		for _, n := range slices.Backward(number.Find(step)) {
			runes := []rune(matched)
			head := string(runes[:max(0, len(runes)-utf8.RuneCountInString(step[n.End:]))])
			if before, found := strings.CutSuffix(head, n.Plain); found && !strings.HasSuffix(head, n.Written) {
				changes = append(changes, change{len(head), len(n.Written) - len(n.Plain)})
				matched = before + n.Written + matched[len(head):]
			}
		}
	}
	return matched, func(offset int) int {
		moved := offset
		for _, c := range changes {
			if offset >= c.end {
				moved += c.growth
			}
		}
		return moved
	}
}
