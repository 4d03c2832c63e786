package call

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASignInThatDoesNotTellItsEndIsNotTrustedForLong(t *testing.T) {
	now := time.Now()
	g := &grant{began: now}
	assert.True(t, g.serves(false, now.Add(59*time.Second)))
	assert.False(t, g.serves(false, now.Add(time.Minute)))
	assert.True(t, g.serves(true, now.Add(time.Minute)))
	assert.False(t, g.serves(true, now.Add(48*time.Hour)))

	g.expires = now.Add(time.Hour)
	assert.True(t, g.serves(false, now.Add(59*time.Minute)))
	assert.False(t, g.serves(false, now.Add(time.Hour-10*time.Second)))
}
