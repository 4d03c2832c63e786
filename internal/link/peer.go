package link

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

const (
	// shortCall bounds every call but Execute.
	shortCall = 5 * time.Second
	// releaseDelay is how long a release waits for an Execute call to carry it.
	releaseDelay = 250 * time.Millisecond
)

// ErrNotSent marks a call that provably never left this process.
var ErrNotSent = errors.New("no connection")

// Identity is what an instance says about itself.
type Identity struct {
	StartupID   string
	Environment string
	Manifest    *registry.Manifest
	Draining    bool
	// Ticket is the latest known reading of the instance's clock.
	Ticket uint64
}

// Serves says whether the instance takes the steps of an environment.
func (i Identity) Serves(environment string) bool {
	return i.Environment == "" || i.Environment == environment
}

// Peer is the connection to whichever instance answers at one address.
type Peer struct {
	Address string

	conn       Conn
	client     stepv1.StepServiceClient
	describing singleflight.Group
	// wanted is when it was last given out or called, in seconds since 1970.
	wanted atomic.Int64

	mu       sync.Mutex
	identity Identity
	// current says that nothing has put the identity in doubt.
	current bool
	// hostHash is the instance's own hash of its manifest.
	hostHash string
	released []string
	flush    *time.Timer
}

func (p *Peer) want() { p.wanted.Store(time.Now().Unix()) }

// Refused says that the latest try to connect was turned away, rather than met with silence.
func (p *Peer) Refused() bool { return p.conn.Refused() }

// Known says who last answered at the address, and whether nothing has put that in doubt.
func (p *Peer) Known() (Identity, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.identity, p.current
}

// Describe asks who answers at the address.
func (p *Peer) Describe(ctx context.Context) (Identity, error) {
	select {
	case <-ctx.Done():
		return Identity{}, ctx.Err()
	case answer := <-p.describing.DoChan("", func() (any, error) { return p.describe() }):
		return answer.Val.(Identity), answer.Err
	}
}

func (p *Peer) describe() (Identity, error) {
	ctx, cancel := context.WithTimeout(context.Background(), shortCall)
	defer cancel()
	p.mu.Lock()
	manifest := p.identity.Manifest
	hostHash := p.hostHash
	p.mu.Unlock()

	reply, err := p.client.Describe(ctx, &stepv1.DescribeRequest{KnownManifestHash: hostHash})
	if err != nil {
		p.doubt()
		return Identity{}, errors.New(status.Convert(err).Message())
	}
	if reply.GetManifest() != nil || manifest == nil {
		manifest, err = registry.NewManifest(reply.GetManifest())
		if err != nil {
			p.doubt()
			return Identity{}, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = true
	p.hostHash = reply.GetManifestHash()
	p.identity = Identity{
		StartupID: reply.GetStartupId(), Environment: reply.GetEnvironment(),
		Manifest: manifest, Draining: reply.GetDraining(), Ticket: reply.GetTicket(),
	}
	return p.identity, nil
}

func (p *Peer) doubt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = false
}

// Execute makes one Execute call. Unless its error is [ErrNotSent], the step may have run.
func (p *Peer) Execute(ctx context.Context, request *stepv1.ExecuteRequest) (*stepv1.ExecuteResponse, error) {
	request.Released = p.takeReleased()
	defer p.want()
	// gRPC fills this in only if the call got a stream on a connection.
	var reached peer.Peer
	reply, err := p.client.Execute(ctx, request, grpc.Peer(&reached))

	p.mu.Lock()
	defer p.mu.Unlock()
	if reply.GetResult() == nil {
		p.current = false
	} else if request.GetExecution().GetStartupId() == p.identity.StartupID {
		p.identity.Ticket = max(p.identity.Ticket, reply.GetTicket())
	}
	if err == nil {
		return reply, nil
	}
	p.released = append(p.released, request.GetReleased()...)
	if reached.Addr == nil {
		return nil, fmt.Errorf("%w: %s", ErrNotSent, status.Convert(err).Message())
	}
	return nil, errors.New(status.Convert(err).Message())
}

// Cancel asks the instance to stop an execution, or never to start it.
func (p *Peer) Cancel(ctx context.Context, execution *stepv1.Execution) error {
	ctx, cancel := context.WithTimeout(ctx, shortCall)
	defer cancel()
	_, err := p.client.Cancel(ctx, &stepv1.CancelRequest{Execution: execution})
	return err
}

// Inspect asks whether the handler of an execution is still running.
func (p *Peer) Inspect(ctx context.Context, execution *stepv1.Execution) (running bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, shortCall)
	defer cancel()
	reply, err := p.client.Inspect(ctx, &stepv1.InspectRequest{Execution: execution})
	return reply.GetRunning(), err
}

// Queued asks whether an execution waits for another scenario to end in the instance.
func (p *Peer) Queued(ctx context.Context, execution *stepv1.Execution) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, shortCall)
	defer cancel()
	reply, err := p.client.Inspect(ctx, &stepv1.InspectRequest{Execution: execution})
	return reply.GetQueued(), err
}

// Release tells the instance, soon, that an execution's result is committed.
func (p *Peer) Release(executionID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.released = append(p.released, executionID)
	if p.flush == nil {
		p.flush = time.AfterFunc(releaseDelay, p.sendReleased)
	}
}

func (p *Peer) takeReleased() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	ids := p.released
	p.released = nil
	return ids
}

func (p *Peer) sendReleased() {
	p.mu.Lock()
	p.flush = nil
	p.mu.Unlock()
	ids := p.takeReleased()
	if len(ids) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// A release that is lost only makes the instance keep a result for longer.
	_, _ = p.client.Release(ctx, &stepv1.ReleaseRequest{ExecutionIds: ids})
}

func (p *Peer) close() {
	p.sendReleased()
	_ = p.conn.Close()
}
