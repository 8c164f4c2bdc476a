package inference

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMapKeepsTheOrderAndStopsAtAnError(t *testing.T) {
	defer goleak.VerifyNone(t)
	pool := NewPool(t.Context(), nil, Options{}, 3)
	defer pool.Close()
	refused := errors.New("refused")
	var used []int
	run := func(items ...int) error {
		used = nil
		return Map(t.Context(), pool, items, func(_ *Engine, n int) (int, error) {
			if n < 0 {
				return 0, refused
			}
			time.Sleep(time.Duration(n) * time.Millisecond)
			return 2 * n, nil
		}, func(_, doubled int) error {
			used = append(used, doubled)
			return nil
		})
	}
	require.NoError(t, run(9, 5, 1, 0, 3, 8, 2, 4))
	require.Equal(t, []int{18, 10, 2, 0, 6, 16, 4, 8}, used)
	require.ErrorIs(t, run(1, -1, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7), refused)
	require.NotContains(t, used, 14)
}
