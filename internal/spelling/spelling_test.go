package spelling_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

func TestNearestTakesTheFirstOfTheClosest(t *testing.T) {
	assert.Equal(t, "account", spelling.Nearest("ACOUNT", []string{"order", "account", "accounts"}))
	assert.Equal(t, "cat", spelling.Nearest("bat", []string{"cat", "hat"}))
	assert.Empty(t, spelling.Nearest("bat", nil))
}

func TestDistanceCountsLettersAndLooksOnlyAtTheStart(t *testing.T) {
	assert.Equal(t, 3, spelling.Distance("kitten", "Sitting"))
	assert.Equal(t, 1, spelling.Distance("größe", "gröse"))
	long := strings.Repeat("a", 1<<20)
	assert.Zero(t, spelling.Distance(long+"x", long+"y"))
}

func TestASlipIsOneMistake(t *testing.T) {
	for _, typed := range []string{"größe", "GRÖßE", "röße", "größer", "gräße", "rgöße", "gröeß", "Grßöe"} {
		assert.True(t, spelling.Slip(typed, "größe"), typed)
	}
	for _, typed := range []string{"", "öße", "grüne", "ergöß", "rgöeß", "ßrögE"} {
		assert.False(t, spelling.Slip(typed, "größe"), typed)
	}
}
