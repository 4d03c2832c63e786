package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Load returns, once, what the engine needs to continue a claimed scenario. The facts lack large evidence.
func (s *Store) Load(claim *Claim) (p *recordv1.Plan, facts []*recordv1.Fact, secrets engine.Secrets, err error) {
	p = &recordv1.Plan{}
	err = proto.Unmarshal(claim.plan, p)
	p.Ordinal = claim.Ordinal
	p.Copy = claim.Copy
	for _, e := range claim.entries {
		facts = append(facts, e.GetFacts()...)
		claim.version = e.version
	}
	claim.plan = nil
	claim.entries = nil
	return p, facts, secrets, errors.Join(err, s.vault.Open(claim.sealed, &secrets))
}

type storedEntry struct {
	*recordv1.Entry
	ordinal uint32
	version int64
}

// readJournals gives claims their entries.
func (s *Store) readJournals(ctx context.Context, run int64, claims ...*Claim) error {
	var begun []uint32
	for _, c := range claims {
		if !c.fresh {
			begun = append(begun, c.Ordinal)
		}
	}
	journals, err := s.journals(ctx, run, begun...)
	for _, c := range claims {
		c.entries = journals[c.Ordinal]
	}
	return err
}

// journals returns the entries of some scenarios of a run, many to a query.
func (s *Store) journals(ctx context.Context, run int64, ordinals ...uint32) (map[uint32][]storedEntry, error) {
	journals := map[uint32][]storedEntry{}
	for some := range slices.Chunk(ordinals, 8) {
		// With "ordinal IN", PostgreSQL may read the whole journal of a run that is too new for its statistics.
		args := []any{run}
		parts := []string{}
		for _, ordinal := range some {
			args = append(args, ordinal)
			parts = append(parts, fmt.Sprintf(`SELECT ordinal, version, entry FROM journal WHERE run = $1 AND ordinal = $%d`, len(args)))
		}
		entries, err := selectAll(ctx, s.reader, func(e *storedEntry) []any {
			e.Entry = &recordv1.Entry{}
			return []any{&e.ordinal, &e.version, message{e.Entry}}
		}, strings.Join(parts, " UNION ALL ")+" ORDER BY version", args...)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			journals[e.ordinal] = append(journals[e.ordinal], e)
		}
	}
	return journals, nil
}

// facts returns a scenario's whole journal, with all of its evidence.
func (s *Store) facts(ctx context.Context, run int64, ordinal uint32) ([]*recordv1.Fact, error) {
	journals, err := s.journals(ctx, run, ordinal)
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
	for _, entry := range journals[ordinal] {
		for ; len(apart) > 0 && apart[0].version == entry.version; apart = apart[1:] {
			result := entry.GetFacts()[apart[0].fact].GetAnswered().GetResult()
			result.Evidence = &stepv1.Evidence{}
			err = errors.Join(err, proto.Unmarshal(apart[0].data, result.GetEvidence()))
		}
		facts = append(facts, entry.GetFacts()...)
	}
	return facts, err
}
