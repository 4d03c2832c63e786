package dispatch

import (
	"context"
	"time"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// inspectFor bounds the questions about one execution.
const inspectFor = 2 * time.Second

// MayBeRunning is false only with proof: the instance says that the handler has returned,
// another process answers at its address, or nothing listens there.
func (m *Mesh) MayBeRunning(ctx context.Context, address string, execution *stepv1.Execution) bool {
	ctx, cancel := context.WithTimeout(ctx, inspectFor)
	defer cancel()
	peer, err := m.pool.Peer(address)
	if err != nil {
		return true
	}
	running, err := peer.Inspect(ctx, execution)
	if err == nil {
		return running
	}
	identity, err := peer.Describe(ctx)
	if err == nil {
		return identity.StartupID == execution.GetStartupId()
	}
	return !m.pool.NobodyListens(ctx, address)
}
