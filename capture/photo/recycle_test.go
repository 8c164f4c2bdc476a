package photo

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

func TestNothingOfARecycledPictureShowsInTheNext(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 60)
		Recycle(face.Image{Pix: bytes.Repeat([]byte{255}, 3*60*60)})
		black := shrink(func(_ int, to []byte) { clear(to) }, side.Draw(t, "width"), side.Draw(t, "height"), side.Draw(t, "longest"))
		require.Equal(t, make([]byte, 3*black.Width*black.Height), black.Pix)
	})
}
