package inference

import (
	"math"

	"lintel/face"
)

// greyBelow leaves room for the colour noise of compression.
const greyBelow = 4

// colourfulness is how far a picture's pixels stray from one line through
// colour space, in grey levels. It is near zero without colour, whatever the
// tint: infrared cameras often give purple or green.
func colourfulness(picture face.Image) float32 {
	// Each cell is the mean of several pixels, which stills the sensor's noise.
	const cells, points = 16, 64
	var grid [cells * cells]tint
	for y := range points {
		row := picture.Pix[3*picture.Width*((2*y+1)*picture.Height/(2*points)):]
		for x := range points {
			// Clipping bends the line.
			if p := row[3*((2*x+1)*picture.Width/(2*points)):]; min(p[0], p[1], p[2]) > 0 && max(p[0], p[1], p[2]) < 255 {
				grid[y*cells/points*cells+x*cells/points].add(p)
			}
		}
	}
	var grey, blue, red, withBlue, withRed moments
	for _, cell := range grid {
		if cell.count > 0 {
			l := cell.green / cell.count
			b, r := cell.blue/cell.count-l, cell.red/cell.count-l
			grey.add(l)
			blue.add(b)
			red.add(r)
			withBlue.add(l * b)
			withRed.add(l * r)
		}
	}
	if grey.count == 0 {
		return 0
	}
	unexplained := func(chroma, product moments) float64 {
		covariance := product.mean() - grey.mean()*chroma.mean()
		return chroma.variance() - covariance*covariance/max(1, grey.variance())
	}
	// Video keeps colour coarsely, so the stronger a tint, the more it strays by that alone.
	coarseness := 0.1 * math.Hypot(blue.mean(), red.mean())
	return float32(math.Sqrt(max(0, unexplained(blue, withBlue)+unexplained(red, withRed))) - coarseness)
}

// tint is the mean colour of the pixels that were added.
type tint struct{ blue, green, red, count float64 }

func (t *tint) add(bgr []byte) {
	*t = tint{t.blue + float64(bgr[0]), t.green + float64(bgr[1]), t.red + float64(bgr[2]), t.count + 1}
}

// value lifts the colour by floor grey levels, which steadies it near black.
func (t *tint) value(floor float64) face.Tint {
	over := func(sum float64) float32 { return float32(math.Log((sum + floor*t.count) / (t.green + floor*t.count))) }
	return face.Tint{over(t.red), over(t.blue)}
}

// shadeTint is the colour of a crop's pixels that are darker than level, or
// else, if there are hardly any, that of skin.
func shadeTint(crop face.Image, level float64, skin tint) face.Tint {
	var shade tint
	for y := 0; y < crop.Height; y += 2 {
		for x := 0; x < crop.Width; x += 2 {
			if p := crop.Pix[3*(y*crop.Width+x):]; luma(p) < level {
				shade.add(p)
			}
		}
	}
	if shade.count <= 30 {
		shade = skin
	}
	return shade.value(4)
}
