package overlap

import (
	"strings"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// strained says whether a sentence matches two patterns only because each takes words of the other for a value, and one takes several.
// "I assign x to width to height" is such a one for "I assign {} to height" and "I assign {} to width{}".
func strained(sentence string, a, b *machine) bool {
	valuesOfA := a.values(sentence)
	valuesOfB := b.values(sentence)
	byA := swallowed(sentence, valuesOfA, valuesOfB)
	byB := swallowed(sentence, valuesOfB, valuesOfA)
	return byA > 0 && byB > 0 && max(byA, byB) > 1
}

// values says, for each byte of a sentence that the pattern matches, whether it is part of an argument.
func (m *machine) values(sentence string) []bool {
	inside := make([]bool, len(sentence))
	match, _ := m.Compiled.Match(sentence)
	if match == nil {
		return inside
	}
	for _, argument := range match.Arguments {
		mark(inside, argument.GetGroup())
	}
	return inside
}

func mark(inside []bool, group *stepv1.Group) {
	for i := range len(group.GetValue()) {
		inside[int(group.GetStart())+i] = true
	}
}

// swallowed counts the words that are a value to one pattern, and fixed text to the other.
func swallowed(sentence string, values, others []bool) int {
	taken := []byte(sentence)
	for i := range taken {
		if !values[i] || others[i] {
			taken[i] = ' '
		}
	}
	return len(strings.Fields(string(taken)))
}
