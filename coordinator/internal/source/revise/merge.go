// Package revise compares and merges the versions of a text, line by line. It does no I/O.
package revise

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// edit is a change that one of two sides has made to the base.
type edit struct {
	udiff.Edit
	side int
}

// Merge applies the changes of two versions to their base. Where both have changed the same or
// neighbouring lines differently, it keeps both between marks with their names, and counts a conflict.
func Merge(base, ours, theirs, ourName, theirName string) (merged string, conflicts int) {
	base = ended(base)
	var edits []edit
	for side, version := range []string{ours, theirs} {
		for _, e := range udiff.Lines(base, ended(version)) {
			edits = append(edits, edit{e, side})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for len(edits) > 0 {
		start := edits[0].Start
		end := edits[0].End
		n := 1
		for ; n < len(edits) && edits[n].Start <= end; n++ {
			end = max(end, edits[n].End)
		}
		out.WriteString(base[done:start])
		ours := apply(base, start, end, edits[:n], 0)
		theirs := apply(base, start, end, edits[:n], 1)
		switch {
		case ours == theirs || theirs == base[start:end]:
			out.WriteString(ours)
		case ours == base[start:end]:
			out.WriteString(theirs)
		default:
			out.WriteString("<<<<<<< " + ourName + "\n" + ours + "=======\n" + theirs + ">>>>>>> " + theirName + "\n")
			conflicts++
		}
		done = end
		edits = edits[n:]
	}
	return out.String() + base[done:], conflicts
}

// apply returns what one side has made of a stretch of the base.
func apply(base string, start, end int, edits []edit, side int) string {
	var out strings.Builder
	for _, e := range edits {
		if e.side == side {
			out.WriteString(base[start:e.Start] + e.New)
			start = e.End
		}
	}
	return out.String() + base[start:end]
}

func ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
