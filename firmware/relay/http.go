package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/icholy/digest"
	"golang.org/x/sys/unix"
)

// overHTTP makes a new connection for each command, so a relay that has gone
// is found out before the command is written. It follows no proxy and no redirect.
type overHTTP struct {
	settings  Settings
	address   *url.URL
	transport http.RoundTripper
}

func newOverHTTP(s Settings) (*overHTTP, error) {
	address, err := s.address()
	dialer := net.Dialer{Control: neverLate}
	return &overHTTP{s, address, &digest.Transport{
		Username: s.user(), Password: s.Password.Reveal(),
		Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true},
	}}, err
}

// neverLate makes the kernel throw away what it could not deliver. Otherwise it
// goes on trying for minutes after a close, and opens the door when Wi-Fi returns.
func neverLate(_, _ string, socket syscall.RawConn) error {
	var err error
	closed := socket.Control(func(fd uintptr) {
		err = errors.Join(
			unix.SetsockoptLinger(int(fd), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}),
			unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(patience.Milliseconds())),
		)
	})
	return errors.Join(closed, err)
}

func (h *overHTTP) String() string { return "the relay at " + h.address.Host }

func (*overHTTP) listen(context.Context) {}

func (h *overHTTP) deliver(ctx context.Context, c command) error {
	x := dialects[h.settings.Kind](h.settings, c)
	request, err := http.NewRequestWithContext(ctx, x.method, h.address.String()+x.path, strings.NewReader(x.body))
	if err != nil {
		return err
	}
	if x.body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	// A newer Shelly takes only a digest, so its password never crosses the network.
	if !h.settings.Password.IsZero() && h.settings.Kind != Shelly {
		request.SetBasicAuth(h.settings.user(), h.settings.Password.Reveal())
	}
	response, err := h.transport.RoundTrip(request)
	if err != nil {
		return h.explain(ctx, err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, 1<<14))
	switch {
	case err != nil:
		return h.explain(ctx, err)
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("it refused the login; check kind, user and password")
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("it answered %d %s; check kind, and channel or entity", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return x.confirm(reply)
}

func (h *overHTTP) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return errSilent
	case h.settings.Kind == Tasmota && errors.Is(err, io.EOF):
		return errors.New("it hung up; allow commands over HTTP with SetOption128 1")
	}
	// The whole error names a port that differs each time.
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("%w; check its address, its power and its network", err)
}
