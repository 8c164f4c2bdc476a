//go:build thorough

package fleet

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// meter stands before the broker, and counts the bytes that go in and come out.
type meter struct {
	net.Listener
	in, out counter
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

func newMeter(t *testing.T, broker string) *meter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	m := &meter{Listener: listener}
	go func() {
		for client, err := m.Accept(); err == nil; client, err = m.Accept() {
			server, err := net.Dial("tcp", broker)
			if err != nil {
				client.Close()
				continue
			}
			go carry(client, server, &m.in)
			go carry(server, client, &m.out)
		}
	}()
	return m
}

func carry(from, to net.Conn, count *counter) {
	defer to.Close()
	_, _ = io.Copy(to, io.TeeReader(from, count)) // it ends with the connection
}
