package engine

import (
	"encoding/json"
	"maps"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Loan is a row of test data that a role gets.
type Loan struct {
	Role string
	Set  *dataset.Set
	Row  dataset.Row
}

// Lend returns the first facts and secrets of a scenario that begins with some rows. They hold all cells, so the file may change.
// The secrets are nil if no cell has any.
func Lend(loans []Loan, now time.Time) ([]*recordv1.Fact, *Secrets) {
	var secrets Secrets
	for _, loan := range loans {
		for i, column := range loan.Set.Columns {
			if loan.Set.IsSecret(column) && loan.Row.Cells[i] != "" {
				secrets.Credentials = append(secrets.Credentials, loan.Row.Cells[i])
			}
		}
	}
	masker := secrets.masker(nil)
	var facts []*recordv1.Fact
	for _, loan := range loans {
		lent := &recordv1.Lent{Row: &recordv1.LentRow{Role: loan.Role, Set: loan.Set.Name, Row: loan.Row.Name}, Cells: map[string]string{}}
		for i, column := range loan.Set.Columns {
			secrets.keepCell(masker, lent, column, loan.Row.Cells[i])
		}
		facts = append(facts, &recordv1.Fact{Time: timestamppb.New(now), Kind: &recordv1.Fact_Lent{Lent: lent}})
	}
	if secrets.Cells == nil {
		return facts, nil
	}
	return facts, &secrets
}

// keepCell leaves a cell out of the journal if it holds a secret, or its column has a credential's name.
func (s *Secrets) keepCell(masker *mask.Masker, lent *recordv1.Lent, column, cell string) {
	if masker.Field(column, cell) == cell {
		lent.Cells[column] = cell
		return
	}
	role := lent.GetRow().GetRole()
	if s.Cells == nil {
		s.Cells = map[string]map[string]string{}
	}
	if s.Cells[role] == nil {
		s.Cells[role] = map[string]string{}
	}
	s.Cells[role][column] = cell
}

func (s *State) applyLent(f *recordv1.Lent) {
	if s.lent == nil {
		s.lent = map[string]*recordv1.Lent{}
	}
	s.lent[f.GetRow().GetRole()] = f
	s.scenario.Lent = append(s.scenario.Lent, f.GetRow())
}

// HandOverRow answers the [Call] of a step that lends a row. The role's key in the session gets an object with each cell as a text.
func (s *State) HandOverRow() Answered {
	request := s.steps[s.cursor].GetLends()
	lent := s.lent[request.GetRole()]
	if lent == nil {
		message := "the scenario has begun without a row for " + request.GetRole()
		return Answered{Result: &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_FAILED, Message: message}, Ended: s.now}
	}
	cells := map[string]string{}
	maps.Copy(cells, lent.GetCells())
	maps.Copy(cells, s.secrets.Cells[request.GetRole()])
	// Texts can always be encoded.
	encoded, _ := json.Marshal(cells)
	changes := map[string]*stepv1.Value{request.GetRole(): {Json: string(encoded)}}
	return Answered{Result: &stepv1.Result{Outcome: stepv1.Outcome_OUTCOME_PASSED, Changes: changes}, Ended: s.now}
}

// noteRow says in the record of a step which row it has put in the session.
func (s *State) noteRow(f *recordv1.Answered) {
	request := s.steps[s.cursor].GetLends()
	if request != nil && f.GetResult().GetOutcome() == stepv1.Outcome_OUTCOME_PASSED {
		s.current().Lent = s.lent[request.GetRole()].GetRow()
	}
}
