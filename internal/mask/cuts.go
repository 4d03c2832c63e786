package mask

import (
	"slices"
	"strings"
)

const (
	ellipsis = "…"
	// cutMark starts what a host puts where it has cut a text, such as "… (cut)".
	cutMark = ellipsis + " ("
	// maxBrokenEscape is how much may stand between the start of a secret and a cut: a part of one character, escaped many times.
	maxBrokenEscape = 64
	escapeStarts    = `\%&`
)

// searchCuts reports the start of a secret whose end has been cut off.
func (x *index) searchCuts(s string, found func(span)) {
	if len(x.texts) == 0 {
		return
	}
	for start := 0; ; {
		length := strings.Index(s[start:], cutMark)
		if length < 0 {
			return
		}
		if rest := x.cutSecret(s[start : start+length]); rest > 0 {
			found(span{start + length - rest, start + length})
		}
		start += length + len(cutMark)
	}
}

// cutSecret returns the length of the longest end of s that a secret starts with, or 0.
func (x *index) cutSecret(s string) int {
	if !x.sorted {
		slices.Sort(x.texts)
		x.sorted = true
	}
	for ; len(s) >= startBytes; s = s[1:] {
		if x.starts[startOf(s)] == nil {
			continue
		}
		// The text that shares the longest start with s is one of its neighbours in the order.
		i, _ := slices.BinarySearch(x.texts, s)
		for _, text := range x.texts[max(0, i-1):min(i+1, len(x.texts))] {
			shared := sharedStart(s, text)
			if shared < startBytes || shared == len(text) {
				continue
			}
			// The broken escape may begin as the secret itself goes on.
			lastEscape := max(0, strings.LastIndexAny(s[:shared], escapeStarts))
			if isBrokenEscape(s[shared:]) || isBrokenEscape(s[lastEscape:]) {
				return len(s)
			}
		}
	}
	return 0
}

func sharedStart(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// isBrokenEscape also takes nothing, and what stands for a character that was cut in two.
func isBrokenEscape(s string) bool {
	return s == "" || len(s) <= maxBrokenEscape && (strings.ContainsAny(s[:1], escapeStarts) || strings.HasPrefix(s, "\uFFFD"))
}
