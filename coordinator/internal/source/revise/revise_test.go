package revise_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/revise"
)

func lines(words string) string { return strings.ReplaceAll(words, " ", "\n") }

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		base, ours, theirs, want string
		conflicts                int
	}{
		{"a b c d ", "A b c d ", "a b c D ", "A b c D ", 0},
		{"a b c", "a b c d", "z a b c", "z a b c d ", 0},
		{"a b c ", "a B c ", "a B c ", "a B c ", 0},
		{"a b c ", "a c ", "a b c ", "a c ", 0},
		{"a b c ", "a X c ", "a Y c ", "a <<<<<<<_me X ======= Y >>>>>>>_you c ", 1},
		{"a b c ", "a c ", "a Y c ", "a <<<<<<<_me ======= Y >>>>>>>_you c ", 1},
		{"", "x ", "y ", "<<<<<<<_me x ======= y >>>>>>>_you ", 1},
	} {
		merged, conflicts := revise.Merge(lines(c.base), lines(c.ours), lines(c.theirs), "me", "you")
		assert.Equal(t, strings.ReplaceAll(lines(c.want), "_", " "), merged)
		assert.Equal(t, c.conflicts, conflicts, merged)
	}
}

func edited(r *rand.Rand, base []string, who string) []string {
	version := slices.Clone(base)
	for i := range r.IntN(5) {
		at := r.IntN(len(version) + 1)
		version = slices.Replace(version, at, min(at+r.IntN(3), len(version)), []string{fmt.Sprintln(who, i)}[:r.IntN(2)]...)
	}
	return version
}

func TestNoEditIsLostAndEveryLineIsNumbered(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var base []string
		for i := range r.IntN(30) {
			base = append(base, fmt.Sprintln("base", i))
		}
		ours := edited(r, base, "our")
		theirs := edited(r, base, "their")
		merged, conflicts := revise.Merge(strings.Join(base, ""), strings.Join(ours, ""), strings.Join(theirs, ""), "me", "you")
		for _, line := range slices.Concat(base, ours, theirs) {
			if kept := slices.Contains(ours, line) && slices.Contains(theirs, line); kept || !slices.Contains(base, line) {
				require.Contains(t, merged, line)
			} else if conflicts == 0 {
				require.NotContains(t, merged, line)
			}
		}
		stretches, err := revise.Compare(strings.Join(base, ""), strings.Join(ours, ""))
		require.NoError(t, err)
		for _, l := range slices.Concat(stretches...) {
			require.True(t, l.Before == 0 || base[l.Before-1] == l.Text+"\n")
			require.True(t, l.After == 0 || ours[l.After-1] == l.Text+"\n")
		}
	}
}
