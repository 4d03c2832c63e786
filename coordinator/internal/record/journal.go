package record

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// maxInlineEvidence keeps the journal, which every claim reads, small.
const maxInlineEvidence = 512

// ErrClaimLost says that another coordinator has taken the scenario over.
var ErrClaimLost = errors.New("the claim on the scenario has passed to another coordinator")

// Change is one commit to a scenario.
type Change struct {
	Facts []*recordv1.Fact
	// Secrets replaces the scenario's secrets, unless it is nil.
	Secrets []string
	// Phase is running to keep the claim. Any other gives it up.
	Phase  recordv1.Phase
	Status recordv1.Status
	// WakeAt and Deadline are for a scenario that waits.
	WakeAt, Deadline time.Time
	// StopRun, unless empty, is the reason to drop the scenarios that have not begun.
	StopRun string
}

// Commit makes a change durable, if the claim still stands.
func (s *Store) Commit(claim *Claim, change Change) error {
	entry, apart, err := encode(change.Facts)
	if err == nil && change.Secrets != nil {
		claim.sealed, err = s.vault.seal(change.Secrets)
	}
	if err != nil {
		return err
	}
	if change.Phase == done {
		claim.sealed = nil
	}
	claim.version++
	return s.write(func(c *connection) error {
		if change.Phase != running || change.Secrets != nil {
			if err := updateScenario(c, claim, change); err != nil {
				return err
			}
		}
		if err := appendEntry(c, claim, entry, apart); err != nil || change.StopRun == "" {
			return err
		}
		return dropQueue(c, claim.Run, change.StopRun)
	})
}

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

func nanos(t time.Time) sql.NullInt64 { return sql.NullInt64{Int64: t.UnixNano(), Valid: !t.IsZero()} }

func updateScenario(c *connection, claim *Claim, change Change) error {
	return fenced(c.exec(`UPDATE scenarios SET phase = $4, status = $5, version = $6, wake_at = $7, deadline = $8, secrets = $9
		WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
		claim.Run, claim.Ordinal, claim.epoch, change.Phase, change.Status, claim.version, nanos(change.WakeAt), nanos(change.Deadline), claim.sealed))
}

func appendEntry(c *connection, claim *Claim, entry []byte, apart map[int][]byte) error {
	err := fenced(c.exec(`INSERT INTO journal (run, ordinal, version, entry)
		SELECT run, ordinal, $4, $5 FROM scenarios WHERE run = $1 AND ordinal = $2 AND epoch = $3`,
		claim.Run, claim.Ordinal, claim.epoch, claim.version, entry))
	for fact, data := range apart {
		if err == nil {
			_, err = c.exec(`INSERT INTO evidence (run, ordinal, version, fact, data) VALUES ($1, $2, $3, $4, $5)`,
				claim.Run, claim.Ordinal, claim.version, fact, data)
		}
	}
	return err
}

func fenced(changed int64, err error) error {
	if err == nil && changed == 0 {
		return ErrClaimLost
	}
	return err
}

// Load returns what the engine needs to continue a claimed scenario. The facts lack large evidence.
func (s *Store) Load(ctx context.Context, claim *Claim) (p *recordv1.Plan, facts []*recordv1.Fact, secrets []string, err error) {
	var encoded []byte
	p = &recordv1.Plan{}
	err = selectOne(ctx, s.reader, column(&encoded), `SELECT plan FROM plans WHERE run = $1 AND ordinal = $2`, claim.Run, claim.Ordinal)
	if err = errors.Join(err, proto.Unmarshal(encoded, p)); err != nil || claim.fresh {
		return p, nil, nil, err
	}
	entries, err := s.entries(ctx, claim.Run, claim.Ordinal)
	for _, e := range entries {
		facts, claim.version = append(facts, e.facts...), e.version
	}
	err = errors.Join(err, s.vault.open(claim.sealed, &secrets))
	return p, facts, secrets, err
}

type storedEntry struct {
	version int64
	encoded []byte
	facts   []*recordv1.Fact
}

func (s *Store) entries(ctx context.Context, run int64, ordinal uint32) ([]storedEntry, error) {
	entries, err := selectAll(ctx, s.reader, func(e *storedEntry) []any { return []any{&e.version, &e.encoded} },
		`SELECT version, entry FROM journal WHERE run = $1 AND ordinal = $2 ORDER BY version`, run, ordinal)
	for i := range entries {
		entry := &recordv1.Entry{}
		err = errors.Join(err, proto.Unmarshal(entries[i].encoded, entry))
		entries[i].facts = entry.GetFacts()
	}
	return entries, err
}

// facts returns a scenario's whole journal, with all of its evidence.
func (s *Store) facts(ctx context.Context, run int64, ordinal uint32) ([]*recordv1.Fact, error) {
	entries, err := s.entries(ctx, run, ordinal)
	if err != nil {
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
	for _, entry := range entries {
		for ; len(apart) > 0 && apart[0].version == entry.version; apart = apart[1:] {
			result := entry.facts[apart[0].fact].GetAnswered().GetResult()
			result.Evidence = &stepv1.Evidence{}
			err = errors.Join(err, proto.Unmarshal(apart[0].data, result.GetEvidence()))
		}
		facts = append(facts, entry.facts...)
	}
	return facts, err
}
