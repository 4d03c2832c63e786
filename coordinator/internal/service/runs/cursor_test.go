package runs

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/queue"
)

func TestACursorKnowsEachScenarioInWhateverOrderTheyEnd(t *testing.T) {
	const n = 64
	for seed := range uint64(20) {
		c := &cursor{}
		told := map[uint32]bool{}
		for _, ordinal := range rand.New(rand.NewPCG(seed, 0)).Perm(n) {
			c.add(uint32(ordinal))
			told[uint32(ordinal)] = true
			encoded, err := json.Marshal(c)
			require.NoError(t, err)
			c, err = decodeCursor(encoded)
			require.NoError(t, err)
			for other := range uint32(n + 8) {
				require.Equal(t, told[other], c.has(other), "seed %d, scenario %d", seed, other)
			}
		}
		assert.Empty(t, c.Told, "a cursor stays small")
	}
}

func TestEachPauseIsToldOnceForTheFirstFewScenarios(t *testing.T) {
	c := &cursor{}
	for ordinal := range uint32(maxFollowedWaits) {
		assert.True(t, c.addWait(queue.Timer{Ordinal: ordinal, Version: 1}))
	}
	assert.False(t, c.addWait(queue.Timer{Ordinal: 0, Version: 1}))
	assert.True(t, c.addWait(queue.Timer{Ordinal: 0, Version: 2}))
	assert.False(t, c.addWait(queue.Timer{Ordinal: maxFollowedWaits, Version: 1}))
}
