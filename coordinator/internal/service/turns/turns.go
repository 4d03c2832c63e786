// Package turns bounds how many requests do heavy work at once, such as holding many files in memory.
package turns

import (
	"context"
)

// Turns lets as many go at once as it has room for.
type Turns chan struct{}

// New returns turns for n at once.
func New(n int) Turns { return make(Turns, n) }

// Take waits for a turn, which lasts until release is called.
func (t Turns) Take(ctx context.Context) (release func(), err error) {
	select {
	case t <- struct{}{}:
		return func() { <-t }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
