package runs

import (
	"encoding/json"
	"hash/fnv"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// cursor is what a follower has been told. Scenarios end in any order, so it names each.
type cursor struct {
	// Told has a bit for each scenario from the ordinal From on. All before that have been told.
	From uint32
	Told []byte
	// Waits holds the version of the latest pause told, for the first few scenarios.
	Waits map[uint32]int64
	// Holds has the number of each hold that has been told and still lasts.
	Holds map[uint32]uint32
	// Summary is a hash of the one that was told last.
	Summary uint64
}

const maxFollowedWaits = 30

func decodeCursor(encoded []byte) (*cursor, error) {
	c := &cursor{}
	if len(encoded) == 0 {
		return c, nil
	}
	if err := json.Unmarshal(encoded, c); err != nil {
		return nil, refusal.Invalid("the cursor is not one that FollowRun gave")
	}
	return c, nil
}

func (c *cursor) has(ordinal uint32) bool {
	if ordinal < c.From {
		return true
	}
	i := ordinal - c.From
	return int(i/8) < len(c.Told) && c.Told[i/8]&(1<<(i%8)) != 0
}

// add notes that the end of a scenario has been told.
func (c *cursor) add(ordinal uint32) {
	if c.has(ordinal) {
		return
	}
	i := ordinal - c.From
	lacking := max(0, int(i/8)+1-len(c.Told))
	c.Told = append(c.Told, make([]byte, lacking)...)
	c.Told[i/8] |= 1 << (i % 8)
	for len(c.Told) > 0 && c.Told[0] == math.MaxUint8 {
		c.From += 8
		c.Told = c.Told[1:]
	}
}

// addWait notes a pause, and says whether it is one to tell.
func (c *cursor) addWait(t queue.Timer) bool {
	told, known := c.Waits[t.Ordinal]
	if told == t.Version || !known && len(c.Waits) >= maxFollowedWaits {
		return false
	}
	if c.Waits == nil {
		c.Waits = map[uint32]int64{}
	}
	c.Waits[t.Ordinal] = t.Version
	return true
}

func (c *cursor) setSummary(summary *apiv1.RunSummary) {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(summary)
	sum := fnv.New64a()
	_, _ = sum.Write(encoded)
	c.Summary = sum.Sum64()
}
