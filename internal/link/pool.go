package link

import (
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Pool keeps one connection for each address. Its zero value is ready for use.
type Pool struct {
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
	peer := &Peer{Address: address}
	peer.want()
	var err error
	peer.conn, err = Dial(address, grpc.WithContextDialer(peer.dial))
	if err != nil {
		return nil, err
	}
	peer.client = stepv1.NewStepServiceClient(peer.conn)
	if p.peers == nil {
		p.peers = map[string]*Peer{}
	}
	p.peers[address] = peer
	return peer, nil
}

// Trim forgets the instances that have long been gone, but for those at some addresses.
func (p *Pool) Trim(keep func(address string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, peer := range p.peers {
		if peer.conn.GetState() != connectivity.Ready && time.Since(time.Unix(peer.wanted.Load(), 0)) > unwantedAfter && !keep(address) {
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
