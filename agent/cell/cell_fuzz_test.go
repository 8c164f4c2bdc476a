package cell

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"=1+1", "Ada;\t \"@x", "''-2", "O'Neil"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, text, Unguard(Guard(text)))
		require.NotRegexp(t, `(^|[;\t\r\n])[ "]*[-=+@]`, Guard(text))
	})
}
