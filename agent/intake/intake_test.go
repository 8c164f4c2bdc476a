package intake

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/refusal"
	"lintel/capture/photo"
	"lintel/face"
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

// watchedPool knows whether its engine would hold any memory.
type watchedPool struct{ loaded atomic.Bool }

func (p *watchedPool) Do(func(*inference.Engine) error) error {
	p.loaded.Store(true)
	return nil
}

func (p *watchedPool) Close() { p.loaded.Store(false) }

func TestTheEngineIsFreedAfterAJobEvenIfAReloadFollows(t *testing.T) {
	for _, reloads := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			pool := new(watchedPool)
			d := New(pool)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			go func() { _ = d.Run(ctx) }()
			time.Sleep(2 * restAfter)

			require.NoError(t, d.Do(ctx, nil))
			time.Sleep(restAfter / 2)
			require.True(t, pool.loaded.Load())
			if reloads {
				stop()
				go func() { _ = d.Run(t.Context()) }()
			}
			time.Sleep(2 * restAfter)
			require.False(t, pool.loaded.Load(), "reloads: %v", reloads)
		})
	}
}

func TestOnlyABaselineJPEGGetsTheHigherLimit(t *testing.T) {
	require.True(t, isBaselineJPEG(photo.JPEG(face.NewImage(8, 8))))
	const thumbnail = "\xff\xd8\xff\xe1\x00\x06\xff\xc0\x00\x11"
	require.True(t, isBaselineJPEG([]byte(thumbnail+"\xff\xc0\x00\x11")))
	for _, file := range []string{thumbnail + "\xff\xc2\x00\x11", thumbnail, thumbnail[:7], "\xff\xd8\xff\xe1\x00\x00\xff\xc0\x00\x11", "\x89PNG", ""} {
		require.False(t, isBaselineJPEG([]byte(file)), "%q", file)
	}
}
