package netcam

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// decodeAt plays 20 s at 25 frames a second, two packets each, to a decoder that takes cost for a frame.
// It calls decoded with each frame's number and wait.
func (b *backlog) decodeAt(cost time.Duration, keyEvery int, decoded func(frame int, waited time.Duration)) error {
	start := time.Unix(1e9, 0)
	now := start
	for frame := range 500 {
		arrived := start.Add(time.Duration(frame) * 40 * time.Millisecond)
		if now.Before(arrived) {
			now = arrived
		}
		first, err := b.admit(now, arrived, uint32(frame), frame%keyEvery == 0)
		if err != nil {
			return err
		}
		if first {
			decoded(frame, now.Sub(arrived))
			now = now.Add(cost)
		}
		if second, err := b.admit(now, arrived, uint32(frame), false); err != nil || second != first {
			return errBacklog
		}
	}
	return nil
}

func TestASlowDecoderLosesWholeFramesAndNoTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cost, keyEvery := time.Duration(rapid.IntRange(1, 200).Draw(t, "ms"))*time.Millisecond, rapid.IntRange(1, 50).Draw(t, "key every")
		last, count := -1, 0
		var b backlog
		require.NoError(t, b.decodeAt(cost, keyEvery, func(frame int, waited time.Duration) {
			require.True(t, frame == last+1 || frame%keyEvery == 0, "frame %d lacks the one before it", frame)
			if frame > 65 {
				require.LessOrEqual(t, waited, maxBacklog)
			}
			last, count = frame, count+1
		}))
		require.Greater(t, last, 400)
		require.InDelta(t, 500-count, b.skipped.Load(), 1)
		if cost <= 40*time.Millisecond {
			require.Equal(t, 500, count)
		}
	})
}

func TestSkippingDoesNotWaitLongForAKeyFrame(t *testing.T) {
	require.ErrorIs(t, new(backlog).decodeAt(80*time.Millisecond, 400, func(int, time.Duration) {}), errBacklog)
}
