package access

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAfterFiveWrongPasswordsThereIsOneTryAMinute(t *testing.T) {
	guesses := NewGuesses()
	now := time.Now()
	for range 5 {
		assert.Zero(t, guesses.Try("here", "ada", now))
	}
	assert.Equal(t, time.Second, guesses.Try("here", "ada", now.Add(59*time.Second)))
	assert.Zero(t, guesses.Try("here", "bo", now))
	assert.Zero(t, guesses.Try("here", "ada", now.Add(time.Minute)))
	assert.Equal(t, time.Minute, guesses.Try("here", "ada", now.Add(time.Minute)))
}

func TestGuessesAreLimitedAcrossPlacesAndAcrossNames(t *testing.T) {
	guesses := NewGuesses()
	now := time.Now()
	for i := range 30 {
		assert.Zero(t, guesses.Try(fmt.Sprint("place ", i), "ada", now))
	}
	assert.Positive(t, guesses.Try("elsewhere", "ada", now))
	for i := range 50 {
		assert.Zero(t, guesses.Try("here", fmt.Sprint("user ", i), now))
	}
	assert.Positive(t, guesses.Try("here", "bo", now))
}

func TestRightPasswordsUseNothingUp(t *testing.T) {
	guesses := NewGuesses()
	now := time.Now()
	for range 100 {
		require.Zero(t, guesses.Try("here", "ada", now))
		guesses.Forgive("here", "ada")
	}
}
