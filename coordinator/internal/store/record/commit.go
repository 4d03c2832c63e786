package record

import (
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// maxInlineEvidence keeps the journal, which every claim reads, small.
const maxInlineEvidence = 512

// ErrClaimLost says that another coordinator has taken the scenario over.
var ErrClaimLost = errors.New("the claim on the scenario has passed to another coordinator")

// Change is one commit to a scenario.
type Change struct {
	Facts []*recordv1.Fact
	// Secrets replaces the scenario's secrets, unless it is nil.
	Secrets *engine.Secrets
	// Phase is running to keep the claim. Any other gives it up.
	Phase recordv1.Phase
	// Ended is the scenario, if the phase is done. Prints are those of its secrets.
	Ended  *recordv1.Scenario
	Prints mask.Prints
	// WakeAt and Deadline are for a scenario that waits.
	WakeAt, Deadline time.Time
	// HeldUp says why a scenario that stays running does not get on.
	HeldUp string
	// Seated keeps the scenario's place in a team's queue.
	Seated bool
	// Overruns holds the executions that the facts end, and whose handlers may still be running.
	Overruns []Overrunning
	// StopRun, unless empty, is the reason to drop the scenarios that have not begun.
	StopRun string
}

// Expect says that a goroutine will commit step after step, until it calls done. Other commits then wait a moment for its own.
func (s *Store) Expect() (done func()) {
	s.commits.expected.Add(1)
	return func() { s.commits.expected.Add(-1) }
}

// Commit makes a change durable, if the claim still stands.
func (s *Store) Commit(claim *Claim, change Change) error {
	entry, apart, err := encode(change.Facts)
	if err != nil {
		return err
	}
	writes, err := s.writesOf(claim, change, entry, apart)
	if err != nil {
		return err
	}
	request := write{do: func(c *connection) (err error) {
		for i := 0; err == nil && i < len(writes); i++ {
			err = writes[i](c)
		}
		return err
	}}
	if s.Shared() && len(writes) == 1 && apart == nil {
		request.entry = &newEntry{claim, entry}
	}
	if change.StopRun != "" {
		return s.decisions.send(request)
	}
	return s.commits.send(request)
}

// writesOf moves a claim on to its next version, and returns what that takes: most often only an entry in the journal.
func (s *Store) writesOf(claim *Claim, change Change, entry []byte, apart map[int][]byte) (writes []func(*connection) error, err error) {
	add := func(query string, args ...any) {
		writes = append(writes, func(c *connection) error { return c.do(query, append([]any{claim.Run, claim.Ordinal}, args...)...) })
	}
	if change.Phase == done {
		claim.sealed = nil
	} else if change.Secrets != nil {
		claim.sealed, err = s.vault.Seal(change.Secrets)
		if err != nil {
			return nil, err
		}
	}
	claim.version++
	if change.Phase != running || change.Secrets != nil || change.HeldUp != "" || claim.heldUp {
		writes = append(writes, func(c *connection) error { return updateScenario(c, claim, change) })
	}
	writes = append(writes, func(c *connection) error { return s.append(c, claim, entry, apart) })
	if slices.ContainsFunc(change.Facts, func(fact *recordv1.Fact) bool { return fact.GetReplanned() != nil }) {
		writes = append(writes, func(c *connection) error { return addTeams(c, claim, change.Facts) })
	}
	if change.Prints != nil {
		var prints []byte
		prints, err = s.vault.Seal(change.Prints)
		add(`INSERT INTO prints (run, ordinal, taken, data) VALUES ($1, $2, $3, $4)`, s.Now(), prints)
	}
	for _, overrun := range change.Overruns {
		writes = append(writes, func(c *connection) error { return insertOverrun(c, claim, claim.queue(overrun.Team), overrun) })
	}
	if claim.seated && !change.Seated {
		add(`DELETE FROM seats WHERE run = $1 AND ordinal = $2`)
	}
	if change.StopRun != "" {
		writes = append(writes, func(c *connection) error { return dropQueue(c, claim.Run, change.StopRun) })
	}
	claim.heldUp = change.HeldUp != ""
	claim.seated = claim.seated && change.Seated
	return writes, err
}

// encode parts an entry from its large evidence, by the position of the fact.
func encode(facts []*recordv1.Fact) (entry []byte, apart map[int][]byte, err error) {
	for i, fact := range facts {
		result := fact.GetAnswered().GetResult()
		if evidence := result.GetEvidence(); proto.Size(evidence) > maxInlineEvidence {
			if apart == nil {
				apart = map[int][]byte{}
			}
			apart[i], err = proto.Marshal(evidence)
			if err != nil {
				return nil, nil, err
			}
			result.Evidence = nil
			defer func() { result.Evidence = evidence }()
		}
	}
	entry, err = proto.MarshalOptions{}.MarshalAppend([]byte{}, &recordv1.Entry{Facts: facts})
	return entry, apart, err
}

func updateScenario(c *connection, claim *Claim, change Change) error {
	var ended time.Time
	var took time.Duration
	attempts := change.Ended.GetAttempts()
	last := view.Last(attempts)
	if last != nil {
		ended = last.GetEnded().AsTime()
		took = ended.Sub(attempts[0].GetStarted().AsTime())
	}
	return c.must(ErrClaimLost, `UPDATE scenarios SET phase = $4, status = $5, version = $6, wake_at = $7, deadline = $8, secrets = $9, reason = $10,
		ended = $11, took = $12, attempts = $13, passing = $14, unsettled = $15, build = $16 WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
		claim.Run, claim.Ordinal, claim.epoch, change.Phase, change.Ended.GetStatus(), claim.version, change.WakeAt, change.Deadline, claim.sealed, change.HeldUp,
		ended, took, len(attempts), view.Passing(last), view.Unsettled(last), view.Build(last))
}

func (s *Store) append(c *connection, claim *Claim, entry []byte, apart map[int][]byte) error {
	err := c.must(ErrClaimLost, s.appendEntry, claim.Run, claim.Ordinal, claim.epoch, claim.version, entry)
	for fact, data := range apart {
		if err == nil {
			err = c.do(`INSERT INTO evidence (run, ordinal, version, fact, data) VALUES ($1, $2, $3, $4, $5)`, claim.Run, claim.Ordinal, claim.version, fact, data)
		}
	}
	return err
}

// addTeams lets a team that has taken a step over find the scenario.
func addTeams(c *connection, claim *Claim, facts []*recordv1.Fact) (err error) {
	for _, fact := range facts {
		for _, team := range plan.Teams(fact.GetReplanned().GetSteps()) {
			err = errors.Join(err, c.do(`INSERT INTO marks (run, mark) VALUES ($1, $2) ON CONFLICT DO NOTHING`, claim.Run, teamMark(team)),
				c.do(`UPDATE plans SET teams = teams || $3 WHERE run = $1 AND ordinal = $2 AND teams NOT LIKE $4`, claim.Run, claim.Ordinal, team+",", "%,"+team+",%"))
		}
	}
	return err
}
