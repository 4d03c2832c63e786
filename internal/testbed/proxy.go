package testbed

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy stands in front of a server on loopback, as a pooler or a floating address does.
type Proxy struct {
	listener net.Listener

	mu     sync.Mutex
	target string
	lines  []*line
	// deaf makes new connections silent from their start.
	deaf bool
	trap *Trap
}

// line is one connection through a proxy.
type line struct {
	near, far net.Conn
	silent    atomic.Bool
}

// StartProxy starts one that stops with the test.
func StartProxy(t testing.TB, target string) *Proxy {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{listener: listener, target: target}
	t.Cleanup(p.close)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			p.join(near)
		}
	}()
	return p
}

// Address is where the proxy listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Redirect sends new connections to another server. Those that are open stay where they are.
func (p *Proxy) Redirect(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Silence makes the open connections pass nothing on any more, not even that one side has closed.
func (p *Proxy) Silence() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.lines {
		l.silent.Store(true)
	}
}

// SilenceNew says whether new connections are silent too.
func (p *Proxy) SilenceNew(deaf bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deaf = deaf
}

func (p *Proxy) join(near net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	far, err := net.Dial("tcp", p.target) //nolint:noctx // It is on loopback.
	if err != nil {
		_ = near.Close()
		return
	}
	if p.trap != nil {
		far = &trapped{Conn: far, trap: p.trap}
	}
	l := &line{near: near, far: far}
	l.silent.Store(p.deaf)
	p.lines = append(p.lines, l)
	go l.pass(near, far)
	go l.pass(far, near)
}

func (l *line) pass(from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if l.silent.Load() {
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			l.close()
			return
		}
	}
}

func (l *line) close() {
	_ = l.near.Close()
	_ = l.far.Close()
}

func (p *Proxy) close() {
	_ = p.listener.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.lines {
		l.close()
	}
}
