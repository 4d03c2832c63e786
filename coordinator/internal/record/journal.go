package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	"github.com/stepmesh/stepmesh/coordinator/internal/plan"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/mask"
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
	if err == nil && change.Secrets != nil {
		claim.sealed, err = s.vault.seal(change.Secrets)
	}
	var prints []byte
	if err == nil && change.Prints != nil {
		prints, err = s.vault.seal(change.Prints)
	}
	if err != nil {
		return err
	}
	if change.Phase == done {
		claim.sealed = nil
	}
	update := change.Phase != running || change.Secrets != nil || change.HeldUp != "" || claim.heldUp
	unseat := claim.seated && !change.Seated
	claim.version, claim.heldUp, claim.seated = claim.version+1, change.HeldUp != "", claim.seated && change.Seated
	lane := s.commits
	if change.StopRun != "" {
		lane = s.decisions
	}
	var alone *newEntry
	if s.Shared() && !update && !unseat && apart == nil && prints == nil && change.StopRun == "" && !slices.ContainsFunc(change.Facts, replans) {
		alone = &newEntry{claim, entry}
	}
	return lane.send(write{entry: alone, do: func(c *connection) (err error) {
		if update {
			err = updateScenario(c, claim, change)
		}
		if err == nil {
			err = s.append(c, claim, entry, apart)
		}
		if err == nil {
			err = addTeams(c, claim, change.Facts)
		}
		if err == nil && prints != nil {
			err = c.do(`INSERT INTO prints (run, ordinal, taken, data) VALUES ($1, $2, $3, $4)`, claim.Run, claim.Ordinal, s.Now(), prints)
		}
		if err == nil && unseat {
			err = c.do(`DELETE FROM seats WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal)
		}
		if err == nil && change.StopRun != "" {
			err = dropQueue(c, claim.Run, change.StopRun)
		}
		return err
	}})
}

func replans(fact *recordv1.Fact) bool { return fact.GetReplanned() != nil }

// encode parts an entry from its large evidence, by the position of the fact.
func encode(facts []*recordv1.Fact) (entry []byte, apart map[int][]byte, err error) {
	for i, fact := range facts {
		result := fact.GetAnswered().GetResult()
		if evidence := result.GetEvidence(); proto.Size(evidence) > maxInlineEvidence {
			if apart == nil {
				apart = map[int][]byte{}
			}
			if apart[i], err = proto.Marshal(evidence); err != nil {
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
	last := engine.Last(attempts)
	if last != nil {
		ended = last.GetEnded().AsTime()
		took = ended.Sub(attempts[0].GetStarted().AsTime())
	}
	return c.must(ErrClaimLost, `UPDATE scenarios SET phase = $4, status = $5, version = $6, wake_at = $7, deadline = $8, secrets = $9, reason = $10,
		ended = $11, took = $12, attempts = $13, passing = $14, unsettled = $15, build = $16 WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
		claim.Run, claim.Ordinal, claim.epoch, change.Phase, change.Ended.GetStatus(), claim.version, change.WakeAt, change.Deadline, claim.sealed, change.HeldUp,
		ended, took, len(attempts), engine.Passing(last), engine.Unsettled(last), engine.Build(last))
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

// Load returns, once, what the engine needs to continue a claimed scenario. The facts lack large evidence.
func (s *Store) Load(claim *Claim) (p *recordv1.Plan, facts []*recordv1.Fact, secrets engine.Secrets, err error) {
	p = &recordv1.Plan{}
	err = proto.Unmarshal(claim.plan, p)
	p.Ordinal, p.Copy = claim.Ordinal, claim.Copy
	for _, e := range claim.entries {
		facts, claim.version = append(facts, e.GetFacts()...), e.version
	}
	claim.plan, claim.entries = nil, nil
	return p, facts, secrets, errors.Join(err, s.vault.open(claim.sealed, &secrets))
}

type storedEntry struct {
	*recordv1.Entry
	ordinal uint32
	version int64
}

// readJournals gives the claims of one run their entries, many to a query.
func (s *Store) readJournals(ctx context.Context, claims ...*Claim) error {
	for some := range slices.Chunk(slices.DeleteFunc(slices.Clone(claims), func(c *Claim) bool { return c.fresh }), 8) {
		// With "ordinal IN", PostgreSQL reads the whole journal of a run that is too new for its statistics.
		args, parts := []any{some[0].Run}, []string{}
		for _, c := range some {
			args = append(args, c.Ordinal)
			parts = append(parts, fmt.Sprintf(`SELECT ordinal, version, entry FROM journal WHERE run = $1 AND ordinal = $%d`, len(args)))
		}
		entries, err := selectAll(ctx, s.reader, func(e *storedEntry) []any {
			e.Entry = &recordv1.Entry{}
			return []any{&e.ordinal, &e.version, message{e.Entry}}
		}, strings.Join(parts, " UNION ALL ")+" ORDER BY version", args...)
		if err != nil {
			return err
		}
		for _, e := range entries {
			own := some[slices.IndexFunc(some, func(c *Claim) bool { return c.Ordinal == e.ordinal })]
			own.entries = append(own.entries, e)
		}
	}
	return nil
}

// facts returns a scenario's whole journal, with all of its evidence.
func (s *Store) facts(ctx context.Context, run int64, ordinal uint32) ([]*recordv1.Fact, error) {
	read := &Claim{Run: run, Ordinal: ordinal}
	if err := s.readJournals(ctx, read); err != nil {
		return nil, err
	}
	type stored struct {
		version int64
		fact    int
		data    []byte
	}
	apart, err := selectAll(ctx, s.reader, func(e *stored) []any { return []any{&e.version, &e.fact, &e.data} },
		`SELECT version, fact, data FROM evidence WHERE run = $1 AND ordinal = $2 ORDER BY version`, run, ordinal)
	var facts []*recordv1.Fact
	for _, entry := range read.entries {
		for ; len(apart) > 0 && apart[0].version == entry.version; apart = apart[1:] {
			result := entry.GetFacts()[apart[0].fact].GetAnswered().GetResult()
			result.Evidence = &stepv1.Evidence{}
			err = errors.Join(err, proto.Unmarshal(apart[0].data, result.GetEvidence()))
		}
		facts = append(facts, entry.GetFacts()...)
	}
	return facts, err
}
