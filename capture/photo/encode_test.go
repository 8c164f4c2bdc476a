package photo

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

func TestJPEGComesBackWithinItsLimit(t *testing.T) {
	data := JPEG(face.Image{Width: 1001, Height: 1000, Pix: bytes.Repeat([]byte{200, 100, 30}, 1001*1000)})
	picture, err := DecodeWithin(data, 2_000_000)
	require.NoError(t, err)
	require.InDeltaSlice(t, []byte{200, 100, 30}, picture.Pix[:3], 3)
	_, err = DecodeWithin(data, 1_000_000)
	require.ErrorIs(t, err, ErrTooLarge)
	require.ErrorContains(t, err, "limit is 1 mega")
}
