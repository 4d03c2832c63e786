package access

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPasswordMatchesOnlyItsOwnHash(t *testing.T) {
	hash, err := HashPassword("caf\u00e9 au lait")
	require.NoError(t, err)
	assert.True(t, Matches(hash, "cafe\u0301 au lait"), "another keyboard may compose the letter differently")
	assert.False(t, Matches(hash, "cafe au lait"))
	assert.False(t, Matches("", ""), "a user with no password cannot sign in with none")
	for _, password := range []string{"too short", strings.Repeat("a", maxPassword+1)} {
		_, err := HashPassword(password)
		assert.Error(t, err, password)
	}
}

func TestNobodyCanTakeTheNamesOfStepmeshsOwnDoings(t *testing.T) {
	for _, name := range []string{Schedule, Operator, "", "two words"} {
		assert.Error(t, CheckName(Name(name)), name)
	}
	assert.NoError(t, CheckName(Name(" Ada@Acme.example ")))
}
