package photo

import (
	"bytes"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// A file is refused, or gives a whole picture within the limit.
func FuzzPhoto(f *testing.F) {
	var asJPEG, asPNG, asGIF, asBMP, asTIFF bytes.Buffer
	m := image.NewNRGBA(image.Rect(0, 0, 9, 5))
	copy(m.Pix, "the first few pixels are not transparent")
	for _, err := range []error{jpeg.Encode(&asJPEG, m, nil), png.Encode(&asPNG, m), gif.Encode(&asGIF, m, &gif.Options{NumColors: 4}), bmp.Encode(&asBMP, m), tiff.Encode(&asTIFF, m, nil)} {
		require.NoError(f, err)
	}
	const afterIHDR = 33
	turn := append([]byte("Exif\x00\x00"), exif(6)...)
	f.Add(slices.Concat(asJPEG.Bytes()[:2], []byte{0xff, 0xe1, 0, byte(2 + len(turn))}, turn, asJPEG.Bytes()[2:]))
	f.Add(slices.Concat(asPNG.Bytes()[:afterIHDR], pngChunk("eXIf", exif(5)), asPNG.Bytes()[afterIHDR:]))
	f.Add(asGIF.Bytes())
	f.Add(asBMP.Bytes())
	f.Add(asTIFF.Bytes())
	f.Add(cardAs(f, "a.webp", "-quality 20"))
	f.Add([]byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic\x00\x00\x00\x0cmeta\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, content []byte) {
		const limit = 1_000_000
		if m, err := DecodeWithin(content, limit); err == nil {
			require.Len(t, m.Pix, 3*m.Width*m.Height)
			require.True(t, min(m.Width, m.Height) > 0 && max(m.Width, m.Height) <= LongestSide && m.Width*m.Height <= limit, "%dx%d", m.Width, m.Height)
		}
	})
}
