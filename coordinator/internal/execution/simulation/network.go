package simulation

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/internal/link"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var (
	errRefused = errors.New("connection refused")
	errSilent  = errors.New("connection timed out")
	errBroken  = errors.New("connection broken")
)

// network is a coordinator's [link.Network].
type network struct{ from *coordinator }

func (n network) Connect(address string) (link.Conn, error) {
	return &conn{from: n.from, address: address}, nil
}

func (n network) NobodyListens(ctx context.Context, address string) bool {
	if ctx.Err() != nil {
		return false
	}
	key := "probe " + address
	err := n.from.share(ctx, key, func() error {
		return n.from.await(context.Background(), key, func(finish func(error)) {
			_, err := n.from.world.teams.connect(address)
			finish(err)
		})
	})
	return errors.Is(err, errRefused)
}

type conn struct {
	from    *coordinator
	address string
	refused atomic.Bool
}

func (c *conn) Refused() bool              { return c.refused.Load() }
func (*conn) GetState() connectivity.State { return connectivity.Ready }
func (*conn) Close() error                 { return nil }

func (*conn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.New("the protocol has no streams")
}

func (c *conn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	x := &exchange{
		conn: c, ctx: ctx, method: path.Base(method), options: options, weight: atPoll,
		request: proto.Clone(request.(proto.Message)), reply: reply.(proto.Message),
	}
	x.name = fmt.Sprintf("%s at %s", x.method, c.address)
	if about, ok := request.(interface{ GetExecution() *stepv1.Execution }); ok {
		x.name = fmt.Sprintf("%s %s at %s", x.method, about.GetExecution().GetId(), c.address)
	}
	if x.method == "Execute" || x.method == "Cancel" {
		x.weight = atChange
	}
	// Two callers may ask the same at one moment, and their deadlines tell them apart.
	deadline, _ := ctx.Deadline()
	return c.from.await(ctx, fmt.Sprint(x.name, deadline.UnixNano()), func(finish func(error)) {
		x.finish = func(err error) {
			x.over = true
			finish(err)
		}
		c.from.mayFail(x.weight, "before "+x.name)
		c.from.whenAwake(x.send)
	})
}

// exchange is one call and its reply.
type exchange struct {
	*conn
	ctx            context.Context
	method, name   string
	options        []grpc.CallOption
	weight         float64
	request, reply proto.Message
	finish         func(error)
	// over says that the caller has had its answer.
	over bool
}

func (x *exchange) strikes(f fault) bool { return x.from.world.strikes(f, x.weight, "network", x.name) }

func (x *exchange) failAfter(d time.Duration, err error) {
	x.from.world.after(d, func() {
		x.from.whenAwake(func() { x.finish(err) })
	})
}

func (x *exchange) send() {
	w := x.from.world
	if x.ctx.Err() != nil {
		return
	}
	to, err := w.teams.connect(x.address)
	x.refused.Store(errors.Is(err, errRefused))
	if errors.Is(err, errRefused) {
		x.failAfter(0, err)
		return
	}
	if err != nil {
		x.failAfter(time.Second, err)
		return
	}
	for _, option := range x.options {
		if reached, ok := option.(grpc.PeerCallOption); ok {
			reached.PeerAddr.Addr = &net.TCPAddr{}
		}
	}
	switch {
	case x.strikes(callLost):
		x.failAfter(w.outage(), errBroken)
	case x.strikes(callDelayed):
		// The caller may give the connection up, and the call still arrive.
		w.afterOutage(w.outage(), func() { x.arrive(to) })
		x.failAfter(w.outage(), errBroken)
	case x.strikes(partition):
		// The call gets through just before the machine goes silent, or once it is back.
		silence := w.outage()
		w.teams.cutOff[x.address] = time.Now().Add(silence)
		w.afterOutage(pick(w.scheduler, 0, silence), func() { x.arrive(to) })
	default:
		w.after(0, func() { x.arrive(to) })
	}
}

func (x *exchange) arrive(to *host) {
	w := x.from.world
	if to.dead() {
		x.failAfter(0, errBroken)
		return
	}
	to.open = append(to.open, x)
	to.mayFail(x.weight, "before "+x.name)
	to.whenAwake(func() {
		to.serve(x, func(reply proto.Message, err error) { x.answer(to, reply, err) })
	})
	if x.strikes(callRepeated) {
		w.after(w.outage(), x.repeat)
	}
}

// repeat gives a copy of the call to whoever has the address by now. Its reply goes nowhere.
func (x *exchange) repeat() {
	to, err := x.from.world.teams.connect(x.address)
	if err != nil {
		return
	}
	to.whenAwake(func() { to.serve(x, func(proto.Message, error) {}) })
}

func (x *exchange) answer(from *host, reply proto.Message, err error) {
	w := x.from.world
	from.mayFail(x.weight, "after "+x.name)
	from.whenAwake(func() {
		from.forget(x)
		if !w.ok(err) {
			return
		}
		if executed, ok := reply.(*stepv1.ExecuteResponse); ok && executed.GetResult() == nil {
			from.log("refuses %s: %s", x.name, word(executed.GetRefusal()))
		}
		switch {
		case w.teams.isCutOff(x.address), x.strikes(replyLost):
			x.failAfter(w.outage(), errBroken)
		case x.strikes(replyDelayed):
			w.after(w.outage(), func() { x.receive(reply) })
		default:
			w.after(0, func() { x.receive(reply) })
		}
	})
}

func (x *exchange) receive(reply proto.Message) {
	x.from.whenAwake(func() {
		if !x.over && x.ctx.Err() == nil {
			proto.Merge(x.reply, reply)
			x.finish(nil)
		}
	})
}
