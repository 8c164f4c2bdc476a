package inference

import (
	"math"

	"lintel/face"
)

// Light describes the pixels of the inner face.
type Light struct {
	face.Tone
	// Burnt is the share of pixels that are clipped to white.
	Burnt float32
	// Sharpness is the deviation of the Laplacian over the contrast, so that a
	// dim face does not count as blurred. A face so smeared that it has lost its
	// contrast is held to the contrast that its brightness should have.
	Sharpness float32
}

// The part of an aligned crop that runs from the brows to the mouth, taken in
// blocks of two by two pixels, which sensor noise disturbs less.
const (
	innerLeft, innerTop     = 26, 36
	innerWidth, innerHeight = 30, 34
)

func measureLight(crop face.Image) Light {
	var grey [innerHeight][innerWidth]float64
	var level moments
	var burnt float32
	var skin tint
	stride := 3 * crop.Width
	for y := range innerHeight {
		for x := range innerWidth {
			p := crop.Pix[(innerTop+2*y)*stride+3*(innerLeft+2*x):]
			grey[y][x] = (luma(p) + luma(p[3:]) + luma(p[stride:]) + luma(p[stride+3:])) / 4
			skin.add(p)
			level.add(grey[y][x])
			if grey[y][x] >= 250 {
				burnt++
			}
		}
	}
	edges := laplacian(innerWidth, innerHeight, func(x, y int) float64 { return grey[y][x] })
	return Light{
		Tone: face.Tone{
			Brightness: float32(level.mean()), Contrast: level.deviation(),
			Skin: skin.value(1), Shade: shadeTint(crop, 0.8*level.mean(), skin),
		},
		Burnt:     burnt / (innerWidth * innerHeight),
		Sharpness: edges / max(1, level.deviation(), float32(level.mean())/12),
	}
}

// laplacian is the deviation of a grey picture's second derivative: the strength of its edges.
func laplacian(width, height int, grey func(x, y int) float64) float32 {
	var edges moments
	for y := 1; y < height-1; y++ {
		for x := 1; x < width-1; x++ {
			edges.add(grey(x, y-1) + grey(x, y+1) + grey(x-1, y) + grey(x+1, y) - 4*grey(x, y))
		}
	}
	return edges.deviation()
}

func luma(bgr []byte) float64 {
	return 0.114*float64(bgr[0]) + 0.587*float64(bgr[1]) + 0.299*float64(bgr[2])
}

type moments struct{ count, sum, squares float64 }

func (m *moments) add(v float64) { m.count, m.sum, m.squares = m.count+1, m.sum+v, m.squares+v*v }

func (m *moments) mean() float64 { return m.sum / m.count }

func (m *moments) variance() float64 { return max(0, m.squares/m.count-m.mean()*m.mean()) }

func (m *moments) deviation() float32 { return float32(math.Sqrt(m.variance())) }
