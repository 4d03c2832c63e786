package app

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAfterFiveWrongPasswordsThereIsOneTryAMinute(t *testing.T) {
	guard := &newGuards()[0]
	now := time.Now()
	for range 5 {
		assert.Zero(t, guard.Try("ada", now))
	}
	assert.Equal(t, time.Second, guard.Try("ada", now.Add(59*time.Second)))
	assert.Zero(t, guard.Try("bo", now))
	assert.Zero(t, guard.Try("ada", now.Add(time.Minute)))
	assert.Equal(t, time.Minute, guard.Try("ada", now.Add(time.Minute)))
}
