package intake

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/refusal"
	"lintel/inference"
)

func TestAPhotoIsNotEvenDecodedBeforeItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, notPhoto := New(inference.NewPool(t.Context(), nil, inference.Options{}, 1)), []byte("text")
		require.NoError(t, d.Do(t.Context(), func(*inference.Engine) error {
			impatient, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			require.ErrorIs(t, d.Look(impatient, notPhoto, nil), context.DeadlineExceeded)
			return nil
		}))
		require.Equal(t, refusal.Invalid, refusal.KindOf(d.Look(t.Context(), notPhoto, nil)))
	})
}
