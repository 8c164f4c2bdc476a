// Package netfault is a network that fails on request: a TCP proxy on loopback.
package netfault

import (
	"context"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// State is what the network does with traffic.
type State int

// The states.
const (
	// Sound passes everything on.
	Sound State = iota
	// Cut resets every connection, old or new.
	Cut
	// Stalled holds traffic back, and passes it on afterwards.
	Stalled
	// BlackHole swallows traffic. A connection that has lost any stays open and
	// silent for good, as after a router has forgotten it.
	BlackHole
)

// Proxy stands before one server until the test ends.
type Proxy struct {
	listener net.Listener
	target   string

	mu      sync.Mutex
	changed *sync.Cond
	state   State
	links   map[*link]bool
}

// link is a client's connection, and the one made for it.
type link struct {
	ends [2]*net.TCPConn
	lost bool // guarded by the proxy's mu
}

// New starts a sound proxy to target, which is host:port.
func New(tb testing.TB, target string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	p := &Proxy{listener: listener, target: target, links: map[*link]bool{}}
	p.changed = sync.NewCond(&p.mu)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(tb.Context(), client.(*net.TCPConn)) })
		}
	})
	tb.Cleanup(func() {
		listener.Close()
		p.Set(Cut)
		running.Wait()
	})
	return p
}

// Addr is the host and port to connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Set changes the state.
func (p *Proxy) Set(state State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state = state; state == Cut {
		for l := range p.links {
			reset(l.ends[:]...)
		}
	}
	p.changed.Broadcast()
}

func (p *Proxy) serve(ctx context.Context, client *net.TCPConn) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.target)
	if err != nil {
		reset(client)
		return
	}
	l := &link{ends: [2]*net.TCPConn{client, server.(*net.TCPConn)}}
	p.mu.Lock()
	if p.links[l] = true; p.state == Cut {
		reset(l.ends[:]...)
	}
	p.mu.Unlock()

	var both sync.WaitGroup
	both.Go(func() { p.carry(l, l.ends[0], l.ends[1]) })
	p.carry(l, l.ends[1], l.ends[0])
	both.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

func (p *Proxy) carry(l *link, from, to *net.TCPConn) {
	defer from.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		passes := p.passes(l)
		if passes && err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			if passes {
				to.Close()
			}
			return
		}
	}
}

// passes waits out a stall, and reports whether the link still carries anything.
func (p *Proxy) passes(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.state == Stalled {
		p.changed.Wait()
	}
	l.lost = l.lost || p.state == BlackHole
	return !l.lost
}

func reset(conns ...*net.TCPConn) {
	for _, c := range conns {
		_ = c.SetLinger(0) // fails only if it is closed already
		c.Close()
	}
}
