package update

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Of two releases at most one replaces the other, and a key is trusted only if the file holds it.
func FuzzRelease(f *testing.F) {
	f.Add("v1.2.0-rc1-3-gabcdef-dirty", "v1.2.0")
	f.Add("ID=debian\nVERSION_ID=\"12\"\n", "\ufeffuntrusted comment: key\r\nRWQf6LRCGA9i53mlYecO4IzT51TGPpvWucNSCh1CBM0QTaLn73Y7GFO3\r\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		first, second := Release{Version: a}, Release{Version: b}
		require.False(t, first.Replaces(second) == nil && second.Replaces(first) == nil)
		require.Error(t, first.Replaces(first))
		require.NotContains(t, systemOf(a), "\n")
		for _, key := range parseKeys(b) {
			require.True(t, strings.Contains(strings.ReplaceAll(b, "\r", ""), key.String()[4:]))
		}
	})
}
