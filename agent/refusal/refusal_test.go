package refusal

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/store"
)

func TestOnlyLintelsOwnFaultsAreFailures(t *testing.T) {
	for cause, want := range map[error]Kind{
		Conflict.Errorf("taken"): Conflict,
		store.ErrNotFound:        NotFound,
		store.ErrFrozen:          Unavailable,
		context.Canceled:         Unavailable,
		errors.New("broken"):     Failed,
	} {
		require.Equal(t, want, KindOf(fmt.Errorf("in a call: %w", cause)), cause)
	}
}
