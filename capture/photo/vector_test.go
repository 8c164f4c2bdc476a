//go:build amd64 || arm64

package photo

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

func TestVectorsEqualThePlainLoops(t *testing.T) {
	had := hasVectors
	defer func() { hasVectors = had }()
	rapid.Check(t, func(t *rapid.T) {
		m := image.NewYCbCr(image.Rect(0, 0, rapid.IntRange(1, 70).Draw(t, "width"), 4), image.YCbCrSubsampleRatio420)
		for _, plane := range [][]byte{m.Y, m.Cb, m.Cr} {
			copy(plane, rapid.SliceOfN(rapid.Byte(), len(plane), len(plane)).Draw(t, "plane"))
		}
		longest := rapid.IntRange(1, 100).Draw(t, "longest")
		var pictures [2]face.Image
		for i, vectors := range []bool{false, had} {
			hasVectors = vectors
			pictures[i] = shrink(rowsOf(m, fullLevels), m.Rect.Dx(), m.Rect.Dy(), longest)
		}
		require.Equal(t, pictures[0], pictures[1])
	})
}
