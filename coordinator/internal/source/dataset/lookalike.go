package dataset

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// loose is the same for texts that a person takes for one value.
func loose(value string) string { return Key(strings.TrimSuffix(norm.NFKC.String(value), ".")) }

type setColumn struct {
	set    *Set
	column int
}

// LookAlike words a row that a request passes over only for how a value is typed, as with "de" for "DE". It is empty if there is none.
func (j *Judge) LookAlike(request *recordv1.RowRequest) string {
	key := keyOf(request)
	found, known := j.lookAlikes[key]
	if !known {
		found = j.findLookAlike(request)
		j.lookAlikes[key] = found
	}
	return found
}

func (j *Judge) findLookAlike(request *recordv1.RowRequest) string {
	set, err := j.Set(request.GetSet())
	if err != nil {
		return ""
	}
	conditions, _ := set.conditions(request.GetWanted())
	if conditions == nil {
		return ""
	}
	rarest := slices.MinFunc(conditions, func(a, b condition) int { return len(j.nearlyMeeting(set, a)) - len(j.nearlyMeeting(set, b)) })
	for _, i := range j.nearlyMeeting(set, rarest) {
		row := set.Rows[i]
		unmet := slices.DeleteFunc(slices.Clone(conditions), func(c condition) bool { return c.metBy(row) })
		differs := func(c condition) bool { return loose(row.Cells[c.column]) != loose(c.value) }
		if len(unmet) > 0 && !slices.ContainsFunc(unmet, differs) {
			c := unmet[0]
			return fmt.Sprintf("row %s is never lent here, as it has %s %.80q and not %.80q, at %s:%d",
				row.Name, set.Columns[c.column], row.Cells[c.column], c.value, set.File, row.Line)
		}
	}
	return ""
}

// nearlyMeeting returns the indexes of the rows that meet a condition, however its value is typed.
func (j *Judge) nearlyMeeting(set *Set, c condition) []int {
	at := setColumn{set, c.column}
	if j.byLooseValue[at] == nil {
		j.byLooseValue[at] = set.index(c.column, loose)
	}
	return j.byLooseValue[at][loose(c.value)]
}
