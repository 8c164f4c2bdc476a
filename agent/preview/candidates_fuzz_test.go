package preview

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// No candidate of a viewer's is left, and those of the answer are all IP addresses, whatever host was asked for.
func FuzzCandidates(f *testing.F) {
	f.Add("v=0\r\na=ice-pwd:x\r\na=candidate:1 1 udp 1 viewer.local 9 typ host\r\na=candidate:2 1 udp 1 10.0.0.2 9 typ host\r\na=end-of-candidates\r\n", "[::1]:8080")
	f.Fuzz(func(t *testing.T, sdp, host string) {
		require.NotContains(t, "\n"+withoutCandidates(sdp), "\na=candidate:")
		answer := withCandidates("a=ice-pwd:x\r\n", &http.Request{Host: host}, &net.TCPAddr{IP: net.IPv4zero, Port: 8189})
		for line := range strings.Lines(answer) {
			if strings.HasPrefix(line, "a=candidate:") {
				require.NotNil(t, net.ParseIP(strings.Fields(line)[4]))
			}
		}
	})
}
