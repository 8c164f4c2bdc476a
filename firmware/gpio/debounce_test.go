package gpio

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestExactlyTheLevelsThatLastArePassedOn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := debouncer{period: 30 * time.Millisecond}
		var level Change
		var got, want []Change
		see := func(now Change) {
			if change, ok := d.see(now); ok {
				got = append(got, change)
			}
		}
		for _, ms := range rapid.SliceOf(rapid.IntRange(1, 60)).Draw(t, "lengths") {
			lasts := time.Duration(ms) * time.Millisecond
			if level.Active = !level.Active; lasts >= d.period && level.Active == (len(want)%2 == 0) {
				want = append(want, level)
			}
			see(level)
			if rapid.Bool().Draw(t, "polled") {
				see(Change{level.Active, level.At.Add(lasts / 2)})
			}
			level.At = level.At.Add(lasts)
		}
		see(level)
		require.Equal(t, want, got)
	})
}
