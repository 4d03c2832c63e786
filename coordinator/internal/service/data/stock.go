package data

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	"github.com/stepmesh/stepmesh/internal/spelling"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// stock is a set at one moment: the rows of its file, and those that only a loan remembers.
type stock struct {
	// set has only its name if a problem keeps it from lending.
	set     *dataset.Set
	problem error
	rows    []row
}

// row has no cells if it is not known from the file.
type row struct {
	dataset.Row
	// loan is nil if it is free.
	loan *queue.Loan
	// copies counts those that runs have to themselves, and in which it is not free. It is 0 unless the loan is in one.
	copies int
}

var states = map[queue.LoanState]apiv1.RowState{
	queue.Lent: apiv1.RowState_ROW_STATE_LENT, queue.Out: apiv1.RowState_ROW_STATE_OUT, queue.UsedUp: apiv1.RowState_ROW_STATE_USED_UP,
}

func (r row) state() apiv1.RowState {
	if r.loan == nil {
		return apiv1.RowState_ROW_STATE_FREE
	}
	return states[r.loan.State]
}

// newStock shows a loan in a run's own copy only for a row that is free for all others.
func newStock(source dataset.Source, name string, shared, inCopies []queue.Loan) *stock {
	s := &stock{}
	s.set, s.problem = source.Set(name)
	if s.problem == nil {
		s.problem = queue.CheckLoans(dataset.ReadAll(source), name, shared)
	}
	if errors.Is(s.problem, dataset.ErrNoSet) {
		s.problem = errors.New("the configuration no longer has it, and another set has its rows")
	}
	if s.problem != nil {
		s.set = &dataset.Set{Name: name}
	}
	taken := map[string]*row{}
	var unlisted []*row
	for i, loan := range slices.Concat(shared, inCopies) {
		r := taken[loan.Key]
		if loan.Set != name || r != nil && r.copies == 0 {
			continue
		}
		if r == nil {
			r = &row{Row: dataset.Row{Name: loan.Row, Key: loan.Key}, loan: &loan}
			taken[loan.Key] = r
			unlisted = append(unlisted, r)
		}
		if i >= len(shared) {
			r.copies++
		}
	}
	for _, r := range unlisted {
		if _, listed := s.set.Row(r.Key); !listed {
			s.rows = append(s.rows, *r)
		}
	}
	for _, listed := range s.set.Rows {
		var r row
		if taken[listed.Key] != nil {
			r = *taken[listed.Key]
		}
		r.Row = listed
		s.rows = append(s.rows, r)
	}
	return s
}

// setNames returns those of the sets, and of former ones whose loans keep a set from lending. People must be able to give those back.
func setNames(source dataset.Source, loans []queue.Loan) []string {
	sets := dataset.ReadAll(source)
	names := source.Names()
	for _, loan := range loans {
		inTheWay := func(name string) bool { return sets.CheckTaken(name, loan.Taken()) != nil }
		if !slices.Contains(names, loan.Set) && slices.ContainsFunc(names, inTheWay) {
			names = append(names, loan.Set)
		}
	}
	return names
}

func (s *stock) describe() *apiv1.DataSet {
	counts := map[apiv1.RowState]uint32{}
	for _, r := range s.rows {
		counts[r.state()]++
	}
	d := &apiv1.DataSet{
		Name: s.set.Name, SingleUse: s.set.SingleUse,
		Free: counts[apiv1.RowState_ROW_STATE_FREE], Lent: counts[apiv1.RowState_ROW_STATE_LENT],
		Out: counts[apiv1.RowState_ROW_STATE_OUT], UsedUp: counts[apiv1.RowState_ROW_STATE_USED_UP],
	}
	if s.problem != nil {
		d.Problem = s.problem.Error()
	}
	for _, column := range s.set.Columns {
		d.Columns = append(d.Columns, &apiv1.DataColumn{Name: column, Secret: s.set.IsSecret(column)})
	}
	return d
}

// find takes a row's name in any of its spellings.
func (s *stock) find(name string) (row, error) {
	key := dataset.Key(name)
	var names []string
	for _, r := range s.rows {
		if r.Key == key {
			return r, nil
		}
		names = append(names, r.Name)
	}
	if s.problem != nil {
		return row{}, refusal.New(connect.CodeFailedPrecondition, "no row %.80q of %s is out, and the set lends nothing: %v", name, s.set.Name, s.problem)
	}
	if names == nil {
		return row{}, refusal.New(connect.CodeNotFound, "set %s has no rows", s.set.Name)
	}
	return row{}, refusal.New(connect.CodeNotFound, "set %s has no row %.80q; the nearest is %q", s.set.Name, name, spelling.Nearest(name, names))
}

// openCells returns those of a row that are not secret, by column.
func (s *stock) openCells(r row) map[string]string {
	cells := map[string]string{}
	for i, cell := range r.Cells {
		if column := s.set.Columns[i]; !s.set.IsSecret(column) {
			cells[column] = cell
		}
	}
	return cells
}

// search never looks at a secret cell, which a caller could otherwise guess bit by bit.
func (s *stock) search(state apiv1.RowState, query string) (found []row) {
	words := strings.Fields(strings.ToLower(query))
	for _, r := range s.rows {
		inState := state == apiv1.RowState_ROW_STATE_UNSPECIFIED || state == r.state()
		if inState && s.hasWords(r, words) {
			found = append(found, r)
		}
	}
	return found
}

func (s *stock) hasWords(r row, words []string) bool {
	if len(words) == 0 {
		return true
	}
	texts := []string{r.Name}
	for _, cell := range s.openCells(r) {
		texts = append(texts, cell)
	}
	text := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// show gives what the people of a project may know of a row.
func (s *stock) show(r row, project string) *apiv1.DataRow {
	shown := &apiv1.DataRow{Name: r.Name, Cells: s.openCells(r), State: r.state(), Deleted: r.Cells == nil && s.problem == nil}
	if r.loan == nil {
		return shown
	}
	shown.Loan = &apiv1.Loan{Borrower: borrower(*r.loan, project), Since: timestamppb.New(r.loan.Since), OwnCopy: r.copies > 0}
	if r.copies > 0 {
		shown.Loan.Borrower += ", in its own copy"
	}
	if r.copies > 1 {
		shown.Loan.Borrower += fmt.Sprintf(" (one of %d)", r.copies)
	}
	switch {
	case r.loan.Elsewhere:
		shown.Loan.Reason = r.loan.Reason
	case r.loan.Project == project:
		shown.Loan.Run = r.loan.Run
		shown.Loan.Ordinal = r.loan.Ordinal
		shown.Loan.Reason = r.loan.Reason
	case r.loan.State == queue.Out:
		// The reason itself may quote a step.
		shown.Loan.Reason = "an outcome is unknown, or the clean-up was not done"
	}
	return shown
}

func borrower(loan queue.Loan, project string) string {
	if loan.Elsewhere {
		return loan.Who
	}
	if loan.Project != project {
		return fmt.Sprintf("run %d of another project", loan.Run)
	}
	return fmt.Sprintf("%s of run %d", loan.Place, loan.Run)
}
