package testbed

import (
	"bytes"
	"net"
	"sync/atomic"
)

// Trap breaks a connection of a [Proxy] just when the server answers a request.
type Trap struct {
	// Sprung counts the requests that were passed on, and whose answers were dropped.
	Sprung atomic.Int32

	request []byte
}

// DropAnswers applies to each request that holds a text, on the connections that are made from now on.
func (p *Proxy) DropAnswers(request string) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = &Trap{request: []byte(request)}
	return p.trap
}

// trapped is the server's side of a connection.
type trapped struct {
	net.Conn
	trap  *Trap
	armed atomic.Bool
}

func (c *trapped) Write(data []byte) (int, error) {
	if bytes.Contains(data, c.trap.request) {
		c.armed.Store(true)
		c.trap.Sprung.Add(1)
	}
	return c.Conn.Write(data)
}

func (c *trapped) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	if c.armed.Load() {
		return 0, net.ErrClosed
	}
	return n, err
}
