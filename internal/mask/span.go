package mask

import (
	"cmp"
	"slices"
	"strings"
)

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// replace puts one mark in place of spans that overlap or touch. They may reach past the end of s.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	copied := 0
	for _, at := range merged(spans) {
		if at.start >= len(s) {
			break
		}
		out.WriteString(s[copied:at.start])
		out.WriteString(Hidden)
		copied = min(at.end, len(s))
	}
	out.WriteString(s[copied:])
	return out.String()
}

// merged sorts spans, and joins those that overlap or touch.
func merged(spans []span) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, at := range spans {
		last := len(joined) - 1
		if last >= 0 && at.start <= joined[last].end {
			joined[last].end = max(joined[last].end, at.end)
		} else {
			joined = append(joined, at)
		}
	}
	return joined
}
