package relay

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lintel/secret"
)

func linkTo(t *testing.T, kind Kind, address string) *overHTTP {
	link, err := newOverHTTP(Settings{Kind: kind, URL: secret.New(address)})
	require.NoError(t, err)
	return link
}

func onSocket(t *testing.T, socket io.Closer, set func(fd int) error) {
	raw, err := socket.(syscall.Conn).SyscallConn()
	require.NoError(t, err)
	require.NoError(t, raw.Control(func(fd uintptr) { require.NoError(t, set(int(fd))) }))
}

func TestTCPDoesNotResendAnUnlockThatWasGivenUp(t *testing.T) {
	var plain net.ListenConfig
	plain.SetMultipathTCP(false)
	listener, err := plain.Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	// The relay's Wi-Fi fails just after the handshake: packets that carry data are lost.
	lossy := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_LEN},
		{Code: unix.BPF_JMP | unix.BPF_JGT, K: 60, Jf: 1},
		{Code: unix.BPF_RET, K: 0},
		{Code: unix.BPF_RET, K: 0xffff},
	}
	onSocket(t, listener, func(fd int) error {
		return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(lossy)), Filter: &lossy[0]})
	})
	ctx, cancel := context.WithTimeout(t.Context(), 700*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, linkTo(t, Shelly, listener.Addr().String()).deliver(ctx, 5), errSilent)

	relay, err := listener.Accept()
	require.NoError(t, err)
	defer relay.Close()
	onSocket(t, relay, func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DETACH_FILTER, 0) })
	require.NoError(t, relay.SetDeadline(time.Now().Add(10*time.Second)))
	late, err := io.ReadAll(relay)
	require.Empty(t, string(late))
	require.ErrorIs(t, err, syscall.ECONNRESET)
}

func TestOnlyAConfirmationCounts(t *testing.T) {
	for _, c := range []struct {
		kind  Kind
		reply string
		want  string
	}{
		{Shelly, `{"id":0,"result":{"was_on":false}}`, "does not confirm"},
		{ShellyGen1, `{"ison":false,"has_timer":false}`, "does not confirm"},
		{ShellyGen1, `{"ison":true,"has_timer":false}`, "started no timer"},
		{ESPHome, `<html>A printer</html>`, "does not confirm"},
		{Tasmota, `{"POWER":"OFF"}`, "does not confirm"},
		{Tasmota, `{"POWER2":"ON"}`, "does not confirm"},
		{Tasmota, `{"Command":"Unknown","Input":"TIMEDPOWER1 5000"}`, "13.4 or later"},
		{Tasmota, "hang up", "SetOption128 1"},
		{ESPHome, "redirect", "302 Found"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch c.reply {
			case "hang up":
				panic(http.ErrAbortHandler)
			case "redirect":
				http.Redirect(w, r, "/", http.StatusFound)
			default:
				_, _ = io.WriteString(w, c.reply)
			}
		}))
		require.ErrorContains(t, linkTo(t, c.kind, server.URL).deliver(t.Context(), 5), c.want, c)
		server.Close()
	}
}

func FuzzReplies(f *testing.F) {
	for _, seed := range []string{`{"ison":true,"has_timer":true}`, `{"POWER":"ON"}`, `5.000000`, `{"id":1,"error":{}}`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		for kind, dialect := range dialects {
			s := Settings{Kind: kind, Topic: "door"}
			if dialect(s, 5).confirm(reply) == nil {
				require.Error(t, dialect(s, lock).confirm(reply), "%s is both locked and unlocked", kind)
			}
		}
	})
}
