package link

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc/connectivity"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Pool keeps one connection for each address. Its zero value is ready for use.
type Pool struct {
	// Network is nil for the real one.
	Network Network

	mu    sync.Mutex
	peers map[string]*Peer
}

// Peer returns the connection to an address. It connects on first use, and again after a loss.
func (p *Pool) Peer(address string) (*Peer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if peer := p.peers[address]; peer != nil {
		peer.want()
		return peer, nil
	}
	conn, err := p.network().Connect(address)
	if err != nil {
		return nil, err
	}
	peer := &Peer{Address: address, conn: conn, client: stepv1.NewStepServiceClient(conn)}
	peer.want()
	if p.peers == nil {
		p.peers = map[string]*Peer{}
	}
	p.peers[address] = peer
	return peer, nil
}

func (p *Pool) network() Network {
	if p.Network == nil {
		return tcp{}
	}
	return p.Network
}

// NobodyListens says that the machine at an address refuses a connection now.
func (p *Pool) NobodyListens(ctx context.Context, address string) bool {
	return p.network().NobodyListens(ctx, address)
}

// Trim forgets the instances that have long been gone, but for those at some addresses.
func (p *Pool) Trim(keep func(address string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, peer := range p.peers {
		unwanted := time.Since(time.Unix(peer.wanted.Load(), 0)) > unwantedAfter
		if unwanted && peer.conn.GetState() != connectivity.Ready && !keep(address) {
			delete(p.peers, address)
			go peer.close()
		}
	}
}

const unwantedAfter = 2 * time.Hour

// Close sends the releases that are still due, and closes every connection.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for _, peer := range p.peers {
		closing.Go(peer.close)
	}
	closing.Wait()
	p.peers = nil
}
