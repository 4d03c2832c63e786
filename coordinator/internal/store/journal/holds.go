package journal

import (
	"context"
	"maps"
	"slices"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// HoldingInstances returns a team's instances whose latest word is that they hold something of a run, in one copy of its environment.
func (j *Journal) HoldingInstances(ctx context.Context, run int64, copyNumber uint32, team string) ([]*recordv1.Instance, error) {
	ordinals, err := database.SelectAll(ctx, j.db.Reader, database.Column[uint32], `SELECT ordinal FROM scenarios WHERE run = $1 AND copy = $2`, run, copyNumber)
	if err != nil {
		return nil, err
	}
	latest := holds{}
	for some := range slices.Chunk(ordinals, 256) {
		byOrdinal, err := Entries(ctx, j.db.Reader, run, some...)
		if err != nil {
			return nil, err
		}
		for _, entries := range byOrdinal {
			latest.add(entries, team)
		}
	}
	var holding []*recordv1.Instance
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		if latest[id].GetResult().GetRunHold().GetHeld() {
			holding = append(holding, latest[id].GetHolder().GetInstance())
		}
	}
	return holding, nil
}

// holds has, by start-up id, the answer with the highest version.
type holds map[string]*recordv1.Answered

func (h holds) add(entries []Entry, team string) {
	for _, entry := range entries {
		for _, fact := range entry.GetFacts() {
			answer := fact.GetAnswered()
			if answer.GetHolder().GetTeam() != team {
				continue
			}
			id := answer.GetHolder().GetInstance().GetStartupId()
			if answer.GetResult().GetRunHold().GetVersion() >= h[id].GetResult().GetRunHold().GetVersion() {
				h[id] = answer
			}
		}
	}
}
