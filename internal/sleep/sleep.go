// Package sleep pauses a goroutine that may be told to stop.
package sleep

import (
	"context"
	"time"
)

// For returns false if ctx ends first.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
