package journal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Entry is one commit to a scenario. Its facts lack large evidence.
type Entry struct {
	*recordv1.Entry
	Ordinal uint32
	Version int64
}

// Entries returns those of some scenarios of a run, by ordinal. It reads many to a query.
func Entries(ctx context.Context, from database.Source, run int64, ordinals ...uint32) (map[uint32][]Entry, error) {
	byOrdinal := map[uint32][]Entry{}
	for some := range slices.Chunk(ordinals, 8) {
		// With "ordinal IN", PostgreSQL may read the whole journal of a run that is too new for its statistics.
		args := []any{run}
		parts := []string{}
		for _, ordinal := range some {
			args = append(args, ordinal)
			parts = append(parts, fmt.Sprintf(`SELECT ordinal, version, entry FROM journal WHERE run = $1 AND ordinal = $%d`, len(args)))
		}
		entries, err := database.SelectAll(ctx, from, entryFields, strings.Join(parts, " UNION ALL ")+" ORDER BY version", args...)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			byOrdinal[e.Ordinal] = append(byOrdinal[e.Ordinal], e)
		}
	}
	return byOrdinal, nil
}

func entryFields(e *Entry) []any {
	e.Entry = &recordv1.Entry{}
	return []any{&e.Ordinal, &e.Version, database.Message(e.Entry)}
}

// largeEvidence is stored apart from its entry, under the position of its fact in that.
type largeEvidence struct {
	version int64
	fact    int
	data    []byte
}

// Facts returns a scenario's whole journal, with all of its evidence.
func Facts(ctx context.Context, from database.Source, run int64, ordinal uint32) ([]*recordv1.Fact, error) {
	entries, err := Entries(ctx, from, run, ordinal)
	if err != nil {
		return nil, err
	}
	apart, err := database.SelectAll(ctx, from, func(e *largeEvidence) []any { return []any{&e.version, &e.fact, &e.data} },
		`SELECT version, fact, data FROM evidence WHERE run = $1 AND ordinal = $2 ORDER BY version`, run, ordinal)
	if err != nil {
		return nil, err
	}
	var facts []*recordv1.Fact
	for _, entry := range entries[ordinal] {
		for len(apart) > 0 && apart[0].version == entry.Version {
			result := entry.GetFacts()[apart[0].fact].GetAnswered().GetResult()
			result.Evidence = &stepv1.Evidence{}
			if err := proto.Unmarshal(apart[0].data, result.GetEvidence()); err != nil {
				return nil, err
			}
			apart = apart[1:]
		}
		facts = append(facts, entry.GetFacts()...)
	}
	return facts, nil
}
