package engine

import (
	"maps"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// openUse is a use of a composite step that has begun. The references that were passed to it are read from its session.
type openUse struct {
	number  uint32
	session map[string]*stepv1.Value
}

// followUses keeps one for each parent of the current step. The hooks of a team that joins in their middle leave them open.
func (s *State) followUses() {
	if s.cursor == len(s.steps) || plan.IsHook(s.steps[s.cursor]) {
		return
	}
	parents := s.steps[s.cursor].GetParents()
	kept := 0
	for kept < min(len(parents), len(s.uses)) && s.uses[kept].number == parents[kept].GetNumber() {
		kept++
	}
	s.uses = s.uses[:kept]
	for _, parent := range parents[kept:] {
		s.uses = append(s.uses, openUse{parent.GetNumber(), maps.Clone(s.session)})
	}
}

func (s *State) earlierSessions() []map[string]*stepv1.Value {
	var sessions []map[string]*stepv1.Value
	for _, use := range s.uses {
		sessions = append(sessions, use.session)
	}
	return sessions
}
