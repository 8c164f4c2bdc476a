package gallery

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// A name that is accepted is clean already.
func FuzzName(f *testing.F) {
	for _, seed := range []string{" Zoe\u0308  O'Neil ", "李 雷", "a\u202eb", "a\x00", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		name, err := CleanName(typed)
		if err != nil {
			return
		}
		again, err := CleanName(name)
		require.NoError(t, err)
		require.Equal(t, name, again)
		require.True(t, name != "" && utf8.ValidString(name))
	})
}
