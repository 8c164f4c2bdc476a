package delegate

import (
	"math/rand/v2"

	"lintel/face"
)

// Drawing is a face that fills the given share of a picture's shorter side.
// Its colours and its place follow from the seed.
func Drawing(width, height int, share float32, seed uint64) face.Image {
	random := rand.New(rand.NewPCG(seed, 0))
	about := func(centre, spread float32) float32 { return centre + spread*(2*random.Float32()-1) }
	size := share * float32(min(width, height))
	x0, y0, light := about(float32(width)/2, size/10), about(float32(height)/2, size/10), about(0.85, 0.25)
	eyes, mouth, turn := about(0.17, 0.03), about(0.25, 0.04), about(0, 0.06)
	type ellipse struct {
		x, y, rx, ry float32
		bgr          [3]float32
	}
	hair, dark := [3]float32{about(45, 30), about(55, 30), about(70, 40)}, [3]float32{35, 30, 30}
	parts := []ellipse{
		{0, 0, 1e3, 1e3, [3]float32{about(128, 100), about(128, 100), about(128, 100)}},
		{0, 0.95, 0.8, 0.45, [3]float32{about(100, 80), about(100, 80), about(100, 80)}},
		{0, -0.12, 0.46, 0.5, hair},
		{0, 0.02, 0.39, 0.5, [3]float32{about(135, 25), about(165, 15), 215}},
		{turn, 0.08, 0.06, 0.05, [3]float32{100, 125, 180}},
		{turn, mouth, 0.14, about(0.04, 0.02), [3]float32{80, 80, 160}},
	}
	for _, x := range []float32{turn - eyes, turn + eyes} {
		parts = append(parts, ellipse{x, -0.18, 0.1, 0.02, hair}, ellipse{x, -0.09, 0.08, 0.035, [3]float32{225, 225, 225}}, ellipse{x, -0.09, 0.035, 0.035, dark})
	}
	picture := face.NewImage(width, height)
	for i := range width * height {
		x, y := (float32(i%width)-x0)/size, (float32(i/width)-y0)/size
		var bgr [3]float32
		for _, p := range parts {
			if dx, dy := (x-p.x)/p.rx, (y-p.y)/p.ry; dx*dx+dy*dy <= 1 {
				bgr = p.bgr
			}
		}
		for c, value := range bgr {
			picture.Pix[3*i+c] = byte(max(0, min(255, about(light*value, 4))))
		}
	}
	return picture
}
