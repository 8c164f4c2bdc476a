package match

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestDistancesEqualThePlainForm(t *testing.T) {
	anySigns := rapid.Map(rapid.SliceOfN(rapid.Uint64(), 8, 8), func(words []uint64) signs { return signs(words) })
	rapid.Check(t, func(t *rapid.T) {
		probe := anySigns.Draw(t, "probe")
		var opposite signs
		for i, word := range probe {
			opposite[i] = ^word
		}
		rows := append([]signs{opposite, probe}, rapid.SliceOfN(anySigns, 0, 20).Draw(t, "rows")...)
		want, got := make([]uint16, len(rows)), make([]uint16, len(rows))
		plainDistances(&probe, rows, want)
		distances(&probe, rows, got)
		require.Equal(t, want, got)
		require.Equal(t, []uint16{512, 0}, got[:2])
	})
}

func TestDotEqualsThePlainForm(t *testing.T) {
	value := rapid.Map(rapid.Int8Range(-127, 127), func(v int8) byte { return byte(v) })
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 200).Draw(t, "size")
		a, b := rapid.SliceOfN(value, size, size).Draw(t, "a"), rapid.SliceOfN(value, size, size).Draw(t, "b")
		require.Equal(t, plainDot(a, b), dot(a, b))
	})
	require.EqualValues(t, -127*127*2048, dot(bytes.Repeat([]byte{127}, 2048), bytes.Repeat([]byte{256 - 127}, 2048)))
}
