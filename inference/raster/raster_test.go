package raster

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"lintel/face"
)

func noise(width, height int) face.Image {
	picture := face.NewImage(width, height)
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	return picture
}

func bilinear(src face.Image, p face.Point, channel int) (sum float64) {
	left, top := math.Floor(float64(p.X)), math.Floor(float64(p.Y))
	for _, x := range []float64{left, left + 1} {
		for _, y := range []float64{top, top + 1} {
			if x >= 0 && y >= 0 && int(x) < src.Width && int(y) < src.Height {
				weight := (1 - math.Abs(x-float64(p.X))) * (1 - math.Abs(y-float64(p.Y)))
				sum += weight * float64(src.Pix[3*(int(y)*src.Width+int(x))+channel])
			}
		}
	}
	return sum
}

func TestWarpIsBilinearWithABlackOutside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := noise(rapid.IntRange(1, 20).Draw(t, "width"), rapid.IntRange(1, 20).Draw(t, "height"))
		v := rapid.SliceOfN(rapid.Float32Range(-3, 3), 6, 6).Draw(t, "map")
		m, dst := Affine{v[0], v[1], 4 * v[2], v[3], v[4], 4 * v[5]}, noise(9, 7)
		Warp(dst, src, m)
		for i, got := range dst.Pix {
			at := m.Apply(face.Point{X: float32(i / 3 % 9), Y: float32(i / 3 / 9)})
			require.InDelta(t, bilinear(src, at, i%3), got, 3)
		}
	})
}

func TestTheAssemblyEqualsThePlainCode(t *testing.T) {
	const side = 200
	src := noise(side, side)
	rapid.Check(t, func(t *rapid.T) {
		from, by := rapid.Int64Range(90*one, 100*one), rapid.Int64Range(-2*one, 2*one)
		at, step := place{from.Draw(t, "x"), from.Draw(t, "y")}, place{by.Draw(t, "across"), by.Draw(t, "down")}
		size := 3 * rapid.IntRange(1, 45).Draw(t, "count")
		want, got := make([]byte, size), make([]byte, size+4)
		blendRunPlainly(want, src.Pix, 3*side, at, step)
		blendRun(got[:size], src.Pix, 3*side, at, step)
		require.Equal(t, want, got[:size])
		require.Equal(t, []byte{0, 0, 0}, got[size+1:])
	})
}

func TestHalvingEqualsThePlainCode(t *testing.T) {
	source, target := fenced(t), fenced(t)
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 4).Draw(t, "height")
		src, dst := source(2*width, 2*height, true), target(width, height, true)
		copy(src.Pix, noise(2*width, 2*height).Pix)
		Warp(dst, src, Stretch(src.Bounds(), width, height))
		for y := range height {
			// The plain code too reads past the last pixel.
			want := make([]byte, 3*width)
			halveRunPlainly(want, slices.Concat(src.Pix[12*width*y:], make([]byte, 8)), 6*width)
			require.Equal(t, want, dst.Pix[3*width*y:][:3*width])
		}
	})
}

// fenced is a white picture with an unreadable page after it, or else before it.
func fenced(t *testing.T) func(width, height int, atEnd bool) face.Image {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	open := memory[page : 2*page]
	require.NoError(t, unix.Mprotect(open, unix.PROT_READ|unix.PROT_WRITE))
	return func(width, height int, atEnd bool) face.Image {
		copy(open, bytes.Repeat([]byte{255}, page))
		if atEnd {
			return face.Image{Width: width, Height: height, Pix: open[page-3*width*height:]}
		}
		return face.Image{Width: width, Height: height, Pix: open[:3*width*height]}
	}
}

// Landmarks that lie on one point give maps of NaN and infinity.
func TestNoMapTakesWarpOutOfItsPictures(t *testing.T) {
	source, target := fenced(t), fenced(t)
	wild := rapid.SampledFrom([]float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 0, 1, -1, 5e11, -5e11})
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SliceOfN(rapid.OneOf(rapid.Float32Range(-1, 4), rapid.Float32Range(0, 1), wild), 6, 6).Draw(t, "map")
		size, atEnd := rapid.SliceOfN(rapid.IntRange(1, 9), 4, 4).Draw(t, "sizes"), rapid.Bool().Draw(t, "at the end")
		dst := target(size[0], size[1], atEnd)
		again := noise(size[0], size[1])
		for _, out := range []face.Image{dst, again} {
			Warp(out, source(size[2], size[3], atEnd), Affine{v[0], v[1], v[2], v[3], v[4], v[5]})
		}
		require.Equal(t, dst.Pix, again.Pix, "every pixel is written")
	})
}

func TestFourTurnsGiveThePictureBack(t *testing.T) {
	src := noise(7, 4)
	turned, back := Turn(src)
	require.Equal(t, src.Pix[:3], turned.Pix[9:12], "the top left corner goes to the top right")
	require.Equal(t, face.Point{}, back.Apply(face.Point{X: 3}))
	for range 3 {
		turned, _ = Turn(turned)
	}
	require.Equal(t, src, turned)
}

func TestWarpSmoothAveragesWhatWarpWouldSkip(t *testing.T) {
	stripes := face.NewImage(64, 64)
	for i := range stripes.Pix {
		if i/3%8 == 0 {
			stripes.Pix[i] = 240
		}
	}
	dst := face.NewImage(8, 8)
	WarpSmooth(dst, stripes, Stretch(stripes.Bounds(), 8, 8))
	for _, v := range dst.Pix {
		require.InDelta(t, 30, v, 1)
	}
}

func TestSimilarityRecoversTheMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sin, cos := math.Sincos(rapid.Float64Range(-3, 3).Draw(t, "angle"))
		scale := rapid.Float64Range(0.2, 5).Draw(t, "scale")
		a, b := float32(scale*cos), float32(scale*sin)
		m := Affine{a, -b, 30, b, a, -12}
		from := []face.Point{{X: 1, Y: 2}, {X: 40, Y: 3}, {X: 20, Y: 50}}
		found := Similarity(from, []face.Point{m.Apply(from[0]), m.Apply(from[1]), m.Apply(from[2])})
		p := face.Point{X: 7, Y: -9}
		require.Less(t, found.Invert().After(m).Apply(p).Distance(p), float32(0.01))
		require.InDelta(t, scale, found.Scale(), 1e-3)
	})
}

func BenchmarkWarpToHalfSize(b *testing.B) {
	src, dst := noise(800, 600), face.NewImage(400, 300)
	for b.Loop() {
		Warp(dst, src, Stretch(src.Bounds(), 400, 300))
	}
}
