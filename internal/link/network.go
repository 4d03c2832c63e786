package link

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
)

// Network is how a pool reaches instances.
type Network interface {
	// Connect returns at once. The connection is made on first use, and again after a loss.
	Connect(address string) (Conn, error)
	// NobodyListens says that the machine at an address refuses a connection now.
	NobodyListens(ctx context.Context, address string) bool
}

// Conn is a gRPC connection to one address. It fills in the option [grpc.Peer] for each call that may have left the process.
type Conn interface {
	grpc.ClientConnInterface
	GetState() connectivity.State
	Close() error
	// Refused says that the latest try to connect was turned away, rather than met with silence.
	Refused() bool
}

// tcp is the real network.
type tcp struct{}

func (tcp) Connect(address string) (Conn, error) {
	c := &tcpConn{}
	conn, err := Dial(address, grpc.WithContextDialer(c.dial))
	if err != nil {
		return nil, err
	}
	c.ClientConn = conn
	return c, nil
}

func (tcp) NobodyListens(ctx context.Context, address string) bool {
	return NobodyListens(ctx, address)
}

type tcpConn struct {
	*grpc.ClientConn
	refused atomic.Bool
}

func (c *tcpConn) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	netErr, failed := errors.AsType[net.Error](err)
	c.refused.Store(failed && !netErr.Timeout())
	return conn, err
}

func (c *tcpConn) Refused() bool { return c.refused.Load() }
