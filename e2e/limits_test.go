package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Each input is far past its limit, or endless, so one that was read whole would never be refused.
// With -v, the test prints how long each refusal takes.
func TestInputPastALimitIsRefused(t *testing.T) {
	s := newSite(t)
	s.configure(twoIdleDoors)
	s.importPeople("Ada,1:1\n")
	huge := func(name, start string) string {
		require.NoError(t, os.Truncate(s.lay(name, start), 1<<40))
		return s.path(name)
	}
	var wide bytes.Buffer
	require.NoError(t, gif.Encode(&wide, image.NewGray(image.Rect(0, 0, 1, 1)), nil))
	copy(wide.Bytes()[6:], "\xff\xff\xff\xff")
	s.lay("lfw/pairs.txt", "")
	huge("lfw/pairs.txt", "")
	cards := []string{"people", "set", "Ada"}
	for i := range 17 {
		cards = append(cards, "--card", fmt.Sprint("2:", i+1))
	}
	long := strings.Repeat("a", 100_000)
	timed := func(what string, refuse func()) {
		began := time.Now()
		refuse()
		t.Logf("%4d ms  %s", time.Since(began).Milliseconds(), what)
	}

	for limit, args := range map[string][]string{
		"1 MiB":            {"check", "--config", "/dev/zero"},
		"100 MB":           {"identify", huge("huge.jpg", "\xff\xd8\xff")},
		"70 megapixels":    {"identify", s.lay("wide.gif", wide.String())},
		"15 MB":            {"people", "import", "/dev/zero"},
		"200000 rows":      {"people", "import", s.lay("rows.csv", "name\n"+strings.Repeat("a\n", 200_001))},
		"512 MB":           {"model", "add", "mine", huge("huge.onnx", ""), "--faces", s.dir},
		"too long":         {"eval", "pairs", s.path("lfw")},
		"200 characters":   {"people", "add", long},
		"1000 characters":  {"access", "rule", "add", "r", "--group", "g", "--door", "front", "--hours", long},
		"16 cards":         cards,
		"4096 bytes":       {"backup", s.path("a.age"), "--passphrase-file", "/dev/zero"},
		"cut short or has": s.locked("restore", huge("huge.age", "age-encryption.org/v1\n")),
	} {
		timed(limit, func() {
			o := s.try(args...)
			require.NotZero(t, o.status, limit)
			require.Contains(t, o.stdout+o.stderr, limit)
		})
	}

	token := run[struct{ Token string }](s, "tokens", "add", "test", "--role", "admin")[0].Token
	s.serve()
	address := strings.TrimPrefix(s.status().Console, "http://")
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	// No body is sent, so the answer must come from the head alone.
	ask := func(conn net.Conn, call, header string, patience time.Duration) (status int) {
		require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
		_, _ = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nX-Api-Key: %s\r\n%s\r\n\r\n", call, token, header)
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // The connection is closed.
		if err != nil {
			return 0
		}
		return answer.StatusCode
	}
	const terabyte = "Content-Length: 1000000000000"
	for _, c := range []struct {
		call, header string
		status       int
	}{
		{"POST /api/v1/session", terabyte, http.StatusRequestEntityTooLarge},
		{"POST /api/v1/identify", terabyte, http.StatusRequestEntityTooLarge},
		{"POST /api/v1/recognition/recognize", terabyte, http.StatusRequestEntityTooLarge},
		{"POST /api/v1/access/import", terabyte, http.StatusRequestEntityTooLarge},
		{"GET /api/v1/events?limit=1001", "A: b", http.StatusBadRequest},
		{"GET /healthz", "A: " + long, http.StatusRequestHeaderFieldsTooLarge},
	} {
		timed(c.call, func() {
			conn := dial()
			defer conn.Close()
			require.Equal(t, c.status, ask(conn, c.call, c.header, 15*time.Second), c.call)
		})
	}

	var open []net.Conn
	for range 512 {
		open = append(open, dial())
		require.Equal(t, http.StatusOK, ask(open[len(open)-1], "GET /api/v1/doors", "A: b", 15*time.Second))
	}
	require.Zero(t, ask(dial(), "GET /api/v1/doors", "A: b", 200*time.Millisecond), "one more connection must wait")
	require.NoError(t, errors.Join(open[0].Close(), open[1].Close()))
	require.Equal(t, http.StatusOK, ask(dial(), "GET /api/v1/doors", "A: b", 15*time.Second))
}
