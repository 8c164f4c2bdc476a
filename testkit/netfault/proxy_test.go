package netfault

import (
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEachStateDoesWhatItSays(t *testing.T) {
	const silence, patience = 30 * time.Millisecond, 30 * time.Second
	for state, want := range map[State]struct{ during, after error }{
		Stalled:   {os.ErrDeadlineExceeded, nil},
		BlackHole: {os.ErrDeadlineExceeded, os.ErrDeadlineExceeded},
		Cut:       {syscall.ECONNRESET, nil},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		proxy := New(t, listener.Addr().String())
		client, err := net.Dial("tcp", proxy.Addr())
		require.NoError(t, err)
		defer client.Close()
		server, err := listener.Accept()
		require.NoError(t, err)
		defer server.Close()
		exchange := func(want error) {
			_, _ = client.Write([]byte("x"))
			require.NoError(t, server.SetDeadline(time.Now().Add(map[bool]time.Duration{true: silence, false: patience}[os.IsTimeout(want)])))
			_, err := server.Read(make([]byte, 1))
			require.ErrorIs(t, err, want, "state %d", state)
		}
		exchange(nil)
		proxy.Set(state)
		exchange(want.during)
		if state == BlackHole {
			require.Eventually(t, proxy.hasLost, patience, time.Millisecond)
		}
		if proxy.Set(Sound); state != Cut {
			exchange(want.after)
		}
	}
}

func (p *Proxy) hasLost() (lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		lost = lost || l.lost
	}
	return lost
}
