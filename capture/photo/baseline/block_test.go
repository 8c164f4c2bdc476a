package baseline

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestRenderIsAsPlainGoHasIt(t *testing.T) {
	fillWaves()
	anyTerm := rapid.Custom(func(t *rapid.T) term {
		return term{rapid.Int16().Draw(t, "strength"), rapid.Uint16Max(63).Draw(t, "wave")}
	})
	rapid.Check(t, func(t *rapid.T) {
		terms, stride := rapid.SliceOfN(anyTerm, 1, 64).Draw(t, "terms"), rapid.IntRange(8, 20).Draw(t, "stride")
		want, got := make([]byte, 9*stride), make([]byte, 9*stride)
		renderPlainly(want, stride, terms)
		render(got, stride, terms)
		require.Equal(t, want, got)
	})
}
