// Package linktest gives tests a network whose instances are a function. It opens no socket.
package linktest

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/link"
)

// The errors of a call that got no connection. With any other, the request has left.
var (
	ErrRefused = errors.New("connection refused")
	ErrSilent  = errors.New("connection timed out")
)

// Network answers each call, at whatever address. A bare try to connect has no request.
type Network func(ctx context.Context, request proto.Message) (reply proto.Message, err error)

// Connect never fails.
func (n Network) Connect(string) (link.Conn, error) { return &conn{answer: n}, nil }

// NobodyListens says whether a bare try to connect is refused.
func (n Network) NobodyListens(ctx context.Context, _ string) bool {
	_, err := n(ctx, nil)
	return errors.Is(err, ErrRefused)
}

type conn struct {
	answer  Network
	refused atomic.Bool
}

func (c *conn) Invoke(ctx context.Context, _ string, request, into any, options ...grpc.CallOption) error {
	reply, err := c.answer(ctx, request.(proto.Message))
	c.refused.Store(errors.Is(err, ErrRefused))
	if errors.Is(err, ErrRefused) || errors.Is(err, ErrSilent) {
		return err
	}
	for _, option := range options {
		if reached, ok := option.(grpc.PeerCallOption); ok {
			reached.PeerAddr.Addr = &net.TCPAddr{}
		}
	}
	if reply != nil {
		proto.Merge(into.(proto.Message), reply)
	}
	return err
}

func (*conn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.New("the protocol has no streams")
}

func (c *conn) Refused() bool              { return c.refused.Load() }
func (*conn) GetState() connectivity.State { return connectivity.Ready }
func (*conn) Close() error                 { return nil }
