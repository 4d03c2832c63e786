package messaging

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// maxLosses bounds the correlation values whose lost calls are remembered.
const maxLosses = 100_000

// loss is a call that the inbox has dropped or turned away at a limit.
type loss struct {
	at     time.Time
	reason error
}

// losses remembers them, as the scenario that such a call was for cannot be judged without it.
type losses struct {
	// byCorrelation goes by a hash, as the system may make a value as long as a body.
	byCorrelation map[[sha256.Size]byte]loss
	// unknown is the latest loss that may be any scenario's.
	unknown loss
}

// add notes a lost call. Its scenario may claim the correlation value only later.
func (l *losses) add(c *call, what string) {
	if len(l.byCorrelation) >= maxLosses {
		l.addUnknown(fmt.Errorf("calls for over %d correlation values were dropped", maxLosses))
		l.byCorrelation = nil
	}
	if l.byCorrelation == nil {
		l.byCorrelation = map[[sha256.Size]byte]loss{}
	}
	l.byCorrelation[sha256.Sum256([]byte(c.correlation))] = loss{time.Now(), fmt.Errorf(
		"%q to %s was %s, as %d MiB of calls were waiting for their steps", c.name, c.participant, what, maxKeptBytes>>20)}
}

func (l *losses) addUnknown(reason error) { l.unknown = loss{time.Now(), reason} }

// since returns an error if a call with this correlation value may have been lost since a time.
func (l *losses) since(started time.Time, correlation string) error {
	if own := l.byCorrelation[sha256.Sum256([]byte(correlation))]; !own.at.Before(started) {
		return fmt.Errorf("a call for this scenario is lost: %w", own.reason)
	}
	if !l.unknown.at.Before(started) {
		return fmt.Errorf("a call that may have been for this scenario is lost: %w", l.unknown.reason)
	}
	return nil
}
