package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// State is one scenario of a run.
type State struct {
	run      *recordv1.Run
	scenario *recordv1.Scenario

	// attempt is nil between attempts. steps holds its steps, and cursor is the current one.
	attempt *recordv1.Attempt
	steps   []*recordv1.Step
	cursor  int
	session map[string]*stepv1.Value
	// seeded is nil if no step has a fresh value.
	seeded *recordv1.Seeded
	// pins holds, by team, the latest execution that may have started.
	pins map[string]*recordv1.Sent
	// outstanding is an execution that has been committed and not settled.
	outstanding *recordv1.Try
	// executions counts the execution ids that were given out.
	executions int
	// reusableID is the id of an execution that never started or was lost. The
	// next try keeps it, so that a component can tell the two for one request.
	reusableID  string
	withdrawals int
	// round is nil unless "within" repeats the current step together with others.
	round *round
	uses  []openUse
	// cutShort is the latest step whose own wait has been cut short.
	cutShort *recordv1.StepRecord
	// usesAtFailure is uses as it was in the latest step that did not pass.
	usesAtFailure []openUse
	lastContinued *recordv1.Continued
	// failures holds those that somebody has continued.
	failures []plan.Failure
	// lent holds the scenario's rows of test data, by role.
	lent map[string]*recordv1.Lent

	secrets Secrets
	// applied counts the secret values that the facts so far refer to.
	applied int

	// What follows is not in the journal.
	now        time.Time
	cancelled  bool
	locksLost  string
	resolved   resolved
	unsaved    []*recordv1.Fact
	newSecrets bool
	known      *mask.Masker
}

// Restore folds a scenario's journal, or returns [ErrNewer]. The run must have its secret parameters.
func Restore(run *recordv1.Run, p *recordv1.Plan, facts []*recordv1.Fact, secrets Secrets) (*State, error) {
	if !knownSteps(p.GetSteps()) {
		return nil, ErrNewer
	}
	s := &State{run: run, scenario: &recordv1.Scenario{Plan: p}, secrets: secrets}
	for _, fact := range facts {
		if !knownFact(fact) {
			return nil, ErrNewer
		}
		s.apply(fact)
	}
	return s, nil
}

// Fold returns what a scenario's journal comes to, or returns [ErrNewer].
func Fold(p *recordv1.Plan, facts []*recordv1.Fact) (*recordv1.Scenario, error) {
	s, err := Restore(nil, p, facts, Secrets{})
	if err != nil {
		return nil, err
	}
	return s.scenario, nil
}

// Scenario returns all that has happened. It changes with the state.
func (s *State) Scenario() *recordv1.Scenario { return s.scenario }

// Position returns the steps behind and ahead.
func (s *State) Position() plan.Position {
	return plan.Position{Tags: s.scenario.GetPlan().GetTags(), Past: s.steps[:s.cursor], Ahead: s.steps[s.cursor:], Clock: wait.ClockOf(s.run)}
}

// Outstanding returns the execution that has been committed and not settled, with its team, or nil.
func (s *State) Outstanding() (sent *recordv1.Sent, team string) {
	if s.outstanding == nil {
		return nil, ""
	}
	return s.outstanding.GetSent(), s.owner().GetTeam()
}

// Cursor returns the position of the current step in its attempt.
func (s *State) Cursor() int { return s.cursor }

func (s *State) current() *recordv1.StepRecord { return s.attempt.GetSteps()[s.cursor] }
func (s *State) owner() *recordv1.Binding      { return plan.Owner(s.steps[s.cursor]) }

func (s *State) record(fact *recordv1.Fact) {
	fact.Time = timestamppb.New(s.now)
	s.unsaved = append(s.unsaved, fact)
	s.apply(fact)
}

func (s *State) apply(fact *recordv1.Fact) {
	at := fact.GetTime()
	switch f := fact.GetKind().(type) {
	case *recordv1.Fact_AttemptStarted:
		s.applyStart(f.AttemptStarted, at)
	case *recordv1.Fact_Lent:
		s.applyLent(f.Lent)
	case *recordv1.Fact_Seeded:
		s.seeded = f.Seeded
	case *recordv1.Fact_Paused:
		s.applyPause(f.Paused)
	case *recordv1.Fact_Repeated:
		s.applyRepeat(f.Repeated)
	case *recordv1.Fact_Replanned:
		s.applyReplan(f.Replanned, at)
	case *recordv1.Fact_Sent:
		s.outstanding = &recordv1.Try{Sent: f.Sent, Started: at}
		s.executions++
		s.current().Tries = append(s.current().Tries, s.outstanding)
	case *recordv1.Fact_Withdrawn:
		s.applyWithdrawn(f.Withdrawn)
	case *recordv1.Fact_Answered:
		s.outstanding.Result = f.Answered.GetResult()
		s.outstanding.Timing = f.Answered.GetTiming()
		s.applyChanges(f.Answered)
		s.noteRow(f.Answered)
		s.settle(at)
	case *recordv1.Fact_Lost:
		s.applyLost(f.Lost, at)
	case *recordv1.Fact_StepEnded:
		current := s.current()
		current.Status = f.StepEnded.GetStatus()
		current.Message = f.StepEnded.GetMessage()
		current.Ended = at
		if s.round != nil && current.GetStatus() != passed {
			s.session = maps.Clone(s.round.session)
		}
		if current.GetStatus() != passed {
			s.usesAtFailure = slices.Clone(s.uses)
		}
		s.moveTo(s.cursor+1, at)
	case *recordv1.Fact_Held:
		s.applyHeld(f.Held, at)
	case *recordv1.Fact_Continued:
		s.applyContinued(f.Continued, at)
	case *recordv1.Fact_HoldEnded:
		s.applyHoldEnded(f.HoldEnded, at)
	case *recordv1.Fact_AttemptEnded:
		s.attempt.Status = f.AttemptEnded.GetStatus()
		s.attempt.Ended = at
		s.attempt = nil
		if !f.AttemptEnded.GetRetry() {
			s.scenario.Phase = recordv1.Phase_PHASE_DONE
			s.scenario.Status = f.AttemptEnded.GetStatus()
		}
	}
}

func (s *State) applyStart(f *recordv1.AttemptStarted, at *timestamppb.Timestamp) {
	s.steps = s.scenario.GetPlan().GetSteps()
	s.attempt = &recordv1.Attempt{TraceId: f.GetTraceId(), SpanId: f.GetSpanId(), Started: at, Steps: records(s.steps)}
	s.scenario.Attempts = append(s.scenario.Attempts, s.attempt)
	s.session = map[string]*stepv1.Value{}
	s.seeded = nil
	s.round = nil
	s.uses = nil
	s.pins = map[string]*recordv1.Sent{}
	s.moveTo(0, at)
}

func records(steps []*recordv1.Step) []*recordv1.StepRecord {
	all := make([]*recordv1.StepRecord, len(steps))
	for i, step := range steps {
		all[i] = &recordv1.StepRecord{Step: step}
	}
	return all
}

func (s *State) moveTo(cursor int, at *timestamppb.Timestamp) {
	s.cursor = cursor
	s.reusableID = ""
	s.withdrawals = 0
	if cursor < len(s.steps) && s.current().GetReached() == nil {
		s.current().Reached = at
	}
	s.followRound()
	s.followUses()
}

func (s *State) applyPause(f *recordv1.Paused) {
	current := s.current()
	current.Due = f.GetUntil()
	current.CutBy = cmp.Or(f.GetCutBy(), current.GetCutBy())
	if f.GetBeforeWithin() {
		current.WithinBegan = f.GetUntil()
	} else if f.GetCutBy() != "" {
		s.cutShort = current
	}
}

// applyReplan keeps what the current step has been through, so that it does not wait twice.
func (s *State) applyReplan(f *recordv1.Replanned, at *timestamppb.Timestamp) {
	ahead := records(f.GetSteps())
	if s.round != nil {
		s.keepRound(ahead)
	}
	if i, found := s.findCurrent(f); found {
		ahead[i] = s.current()
		if plan.Expands(f, ahead[i].GetStep()) && !s.repeats() {
			// The waits inside the composite step are still to come.
			ahead[i].Reached = nil
			ahead[i].Due = nil
			s.cutShort = nil
		}
		ahead[i].Step = f.GetSteps()[i]
	}
	s.steps = slices.Concat(s.steps[:s.cursor], f.GetSteps())
	s.attempt.Steps = slices.Concat(s.attempt.GetSteps()[:s.cursor], ahead)
	if f.GetNote() != "" {
		s.attempt.Notes = append(s.attempt.Notes, f.GetNote())
	}
	reusableID := s.reusableID
	s.moveTo(s.cursor, at)
	if len(ahead) > 0 && len(s.current().GetTries()) > 0 {
		s.reusableID = reusableID
	}
}

// findCurrent returns where the current step is in a new plan. A hook may have been dropped from it.
func (s *State) findCurrent(f *recordv1.Replanned) (position int, found bool) {
	steps := f.GetSteps()
	if !plan.IsHook(s.current().GetStep()) {
		return slices.IndexFunc(steps, func(step *recordv1.Step) bool { return !plan.IsHook(step) }), true
	}
	if len(steps) == 0 || f.GetNote() != "" {
		return 0, false
	}
	return 0, plan.Owner(steps[0]).GetDefinitionId() == s.owner().GetDefinitionId()
}

func (s *State) applyChanges(f *recordv1.Answered) {
	changes := f.GetResult().GetChanges()
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		value := s.wholeValue(key, changes[key])
		if value.GetSecret() && s.applied < len(s.secrets.Values) {
			value = &stepv1.Value{Json: s.secrets.Values[s.applied], Secret: true}
			s.applied++
		}
		if !f.GetApplied() {
			continue
		}
		change(s.session, key, value)
		if s.round != nil && plan.IsHook(s.steps[s.cursor]) {
			// The hook of a team that joins in the middle of a round is not repeated.
			change(s.round.session, key, value)
		}
	}
}

func change(session map[string]*stepv1.Value, key string, value *stepv1.Value) {
	if value.GetJson() == "" {
		delete(session, key)
	} else {
		session[key] = value
	}
}

// settle ends the outstanding execution, which may have started.
func (s *State) settle(at *timestamppb.Timestamp) {
	s.outstanding.Ended = at
	s.pins[s.owner().GetTeam()] = s.outstanding.GetSent()
	s.outstanding = nil
	s.reusableID = ""
	s.withdrawals = 0
}

func (s *State) applyLost(f *recordv1.Lost, at *timestamppb.Timestamp) {
	id := s.outstanding.GetSent().GetExecution().GetId()
	s.settle(at)
	if !f.GetForgotten() {
		s.reusableID = id
	}
}

// applyWithdrawn takes back the try of an execution that never started.
func (s *State) applyWithdrawn(f *recordv1.Withdrawn) {
	tries := s.current().GetTries()
	s.current().Tries = tries[:len(tries)-1]
	s.withdrawals++
	s.reusableID = s.outstanding.GetSent().GetExecution().GetId()
	if f.GetIdSpent() {
		s.reusableID = ""
	}
	s.outstanding = nil
}
