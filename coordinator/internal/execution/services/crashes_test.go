package services

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheBackOffDoublesUntilAServiceIsSteady(t *testing.T) {
	var seconds []float64
	var backOff time.Duration
	for range 8 {
		backOff = nextBackOff(backOff, time.Second)
		seconds = append(seconds, backOff.Seconds())
	}
	assert.Equal(t, []float64{1, 2, 4, 8, 16, 32, 60, 60}, seconds)
	assert.Equal(t, time.Second, nextBackOff(backOff, steadyAfter))
}
