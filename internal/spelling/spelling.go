// Package spelling finds the name that a person probably meant. It does no I/O.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxName keeps the quadratic comparison quick.
const maxName = 200

// Nearest returns the candidate that takes the fewest edits to become name, or "" if there is none.
func Nearest(name string, candidates []string) string {
	nearest := ""
	least := 0
	for _, candidate := range candidates {
		if d := Distance(name, candidate); nearest == "" || d < least {
			nearest = candidate
			least = d
		}
	}
	return nearest
}

// Distance counts the edits between the starts of two texts, ignoring case.
func Distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), maxName)]), strings.ToLower(b[:min(len(b), maxName)]))
}

// Slip says whether typed is word but for its case and one slip of the fingers: a
// letter that is missing, extra, wrong, or swapped with the next.
func Slip(typed, word string) bool {
	if d := Distance(typed, word); d != 2 {
		return d < 2
	}
	letters := []rune(typed)
	for i := 1; i < len(letters); i++ {
		letters[i-1], letters[i] = letters[i], letters[i-1]
		if strings.EqualFold(string(letters), word) {
			return true
		}
		letters[i-1], letters[i] = letters[i], letters[i-1]
	}
	return false
}
