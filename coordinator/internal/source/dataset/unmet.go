package dataset

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	shownRows = 3
	// maxExplained bounds the requests that get their nearest rows, as each takes a look at every row.
	maxExplained = 100
)

// Unmet says why a request could not be met even if every row were free.
type Unmet struct {
	// Request is its index.
	Request         int
	Message, Advice string
	// OfSet says that the fault is the same for every request of the set.
	OfSet bool
}

// Judge finds such requests. It reads each set once, and is for one goroutine.
type Judge struct {
	source    Source
	sets      map[string]reading
	verdicts  map[string]verdict
	explained int

	lookAlikes   map[string]string
	byLooseValue map[setColumn]map[string][]int
}

type reading struct {
	set *Set
	err error
}

// verdict is on one request by itself.
type verdict struct {
	// rows holds the first of those that fit: one for each role, at least, if there are that many.
	rows []place
	// whole says that no others fit.
	whole bool
	unmet *Unmet
}

type place struct{ set, row string }

// NewJudge returns one for the sets of an environment.
func NewJudge(source Source) *Judge {
	return &Judge{
		source: source, sets: map[string]reading{}, verdicts: map[string]verdict{},
		lookAlikes: map[string]string{}, byLooseValue: map[setColumn]map[string][]int{},
	}
}

// Set returns one as the judge has first read it.
func (j *Judge) Set(name string) (*Set, error) {
	r, known := j.sets[name]
	if !known {
		r.set, r.err = j.source.Set(name)
		j.sets[name] = r
	}
	return r.set, r.err
}

// Unmet judges the requests of one scenario: each by itself, and then all together.
func (j *Judge) Unmet(requests []*recordv1.RowRequest) []Unmet {
	var all []Unmet
	candidates := make([][]place, len(requests))
	for i, request := range requests {
		v := j.verdict(request, len(requests))
		candidates[i] = v.rows
		if v.unmet != nil {
			unmet := *v.unmet
			unmet.Request = i
			all = append(all, unmet)
		}
	}
	if all != nil {
		return all
	}
	if _, rivals := assign(candidates); rivals != nil {
		return []Unmet{j.shortage(requests, rivals, candidates)}
	}
	return nil
}

// keyOf is the same for requests that differ only in their roles.
func keyOf(request *recordv1.RowRequest) string {
	return fmt.Sprintf("%q %s", request.GetSet(), Describe(request.GetWanted()))
}

func (j *Judge) verdict(request *recordv1.RowRequest, roles int) verdict {
	key := keyOf(request)
	v, known := j.verdicts[key]
	if !known || !v.whole && len(v.rows) < roles {
		v = j.judge(request, roles)
		j.verdicts[key] = v
	}
	return v
}

func (j *Judge) judge(request *recordv1.RowRequest, roles int) verdict {
	set, err := j.Set(request.GetSet())
	if err != nil {
		return verdict{whole: true, unmet: &Unmet{Message: err.Error(), OfSet: true}}
	}
	if len(set.Rows) == 0 {
		return verdict{whole: true, unmet: &Unmet{Message: fmt.Sprintf("%s has no rows, in %s", set.Name, set.File), OfSet: true}}
	}
	if unmet := checkColumns(set, request.GetWanted()); unmet != nil {
		return verdict{whole: true, unmet: unmet}
	}
	rows := Matching(set, request.GetWanted())
	v := verdict{whole: len(rows) <= roles}
	for _, row := range rows[:min(len(rows), roles)] {
		v.rows = append(v.rows, place{set.Name, row.Name})
	}
	if len(rows) == 0 {
		v.unmet = &Unmet{Message: fmt.Sprintf("no row of %s has %s", set.Name, Describe(request.GetWanted())), Advice: j.nearest(set, request.GetWanted())}
	}
	return v
}

func checkColumns(set *Set, wanted []*recordv1.Cell) *Unmet {
	for _, cell := range wanted {
		if set.ChoosesBy(cell.GetColumn()) {
			continue
		}
		if set.HasColumn(cell.GetColumn()) {
			return &Unmet{Message: fmt.Sprintf("the column %q of %s is secret, so no row is chosen by it", cell.GetColumn(), set.Name)}
		}
		unmet := &Unmet{Message: set.NoColumn(cell.GetColumn())}
		if set.column(wanted[0].GetValue()) >= 0 || SameColumn(wanted[0].GetValue(), "value") {
			unmet.Advice = "The table has no heading. Each of its lines has a column's name, and then a value."
		}
		return unmet
	}
	return nil
}

// HasColumn says whether one has a name.
func (s *Set) HasColumn(name string) bool { return s.column(name) >= 0 }

// ChoosesBy says whether requests can ask for a value in a column: one has the name, and is not secret.
func (s *Set) ChoosesBy(name string) bool {
	return s.HasColumn(name) && !s.IsSecret(s.Columns[s.column(name)])
}

// NoColumn words that none has it.
func (s *Set) NoColumn(name string) string {
	return fmt.Sprintf("%s has no column %.80q; the nearest is %q", s.Name, name, spelling.Nearest(name, s.Columns))
}

// Describe words some cells, as in: country "DE" and currency "EUR".
func Describe(cells []*recordv1.Cell) string {
	var parts []string
	for _, cell := range cells {
		parts = append(parts, fmt.Sprintf("%s %q", cell.GetColumn(), cell.GetValue()))
	}
	return list(parts)
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// nearest words how some rows differ from what is wanted. It shows only the columns that were asked about, of which none is secret.
func (j *Judge) nearest(set *Set, wanted []*recordv1.Cell) string {
	j.explained++
	if j.explained > maxExplained {
		return ""
	}
	conditions, _ := set.conditions(wanted)
	var rows []string
	for _, row := range Nearest(set, wanted, shownRows) {
		var others []string
		for _, c := range conditions {
			if !c.metBy(row) {
				others = append(others, fmt.Sprintf("%s %.80q", set.Columns[c.column], row.Cells[c.column]))
			}
		}
		rows = append(rows, fmt.Sprintf("%s (line %d) has %s", row.Name, row.Line, list(others)))
	}
	if rows == nil {
		return ""
	}
	return fmt.Sprintf("The nearest rows in %s: %s.", set.File, strings.Join(rows, "; "))
}

// shortage stands at the last of some roles that have too few rows between them.
func (j *Judge) shortage(requests []*recordv1.RowRequest, rivals []int, candidates [][]place) Unmet {
	var roles, rows []string
	seen := map[place]bool{}
	for _, i := range rivals {
		roles = append(roles, requests[i].GetRole())
		for _, p := range candidates[i] {
			if !seen[p] {
				seen[p] = true
				rows = append(rows, p.row)
			}
		}
	}
	verb := "fit"
	if len(rows) == 1 {
		verb = "fits"
	}
	last := rivals[len(rivals)-1]
	set := j.sets[requests[last].GetSet()].set
	return Unmet{
		Request: last, Message: fmt.Sprintf("%s need %d rows of %s, and only %s %s", list(roles), len(roles), set.Name, list(rows), verb),
		Advice: j.nearest(set, requests[last].GetWanted()),
	}
}
