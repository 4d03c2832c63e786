package consul

import (
	"context"
	"log/slog"
	"time"

	"github.com/hashicorp/consul/api"
	"golang.org/x/time/rate"
)

// blockFor stays under the 30 seconds after which proxies tend to drop a quiet request.
const blockFor = 25 * time.Second

// query reads something from Consul and returns the index to block on next.
type query func(*api.QueryOptions) (uint64, error)

func (q query) once(ctx context.Context, index uint64) (uint64, error) {
	limit := 2 * callTimeout
	if index > 0 {
		limit += blockFor
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	next, err := q((&api.QueryOptions{WaitIndex: index, WaitTime: blockFor}).WithContext(ctx))
	if err != nil || next < index {
		// Consul may have lost its state, and would then block on the old index.
		return 0, err
	}
	return max(next, 1), nil
}

func (q query) follow(ctx context.Context, index uint64) {
	pace := rate.NewLimiter(5, 5)
	failing := false
	for pace.Wait(ctx) == nil {
		var err error
		index, err = q.once(ctx, index)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("Consul does not answer; going on with the teams last seen", "error", err)
		}
		failing = err != nil
	}
}
