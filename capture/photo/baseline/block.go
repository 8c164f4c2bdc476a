package baseline

import (
	"math"
	"sync"
)

// A block is the sum of 64 waves, each with its own strength. Most strengths are zero, so
// adding up the other waves is quicker than a fast transform. Whole numbers give every
// processor the same pixels.

// term is a wave's place in a file's zigzag order, and its strength times termScale.
type term struct {
	strength int16
	wave     uint16
}

const (
	// termScale is as much as the strengths of a sound file leave room for.
	termScale = 16
	// point is how many of a sum's bits lie after the binary point.
	point = 5
	// midGrey is where the sums start. It holds the half that rounds them.
	midGrey = 128<<point + 1<<(point-1)
)

// waves are rows of eight samples, scaled so that the upper half of a doubled product is in a sum's units.
// Open fills them.
var waves [64][64]int16

var fillWaves = sync.OnceFunc(func() {
	cosine := func(frequency, at int) float64 {
		if frequency == 0 {
			return math.Sqrt2 / 4
		}
		return math.Cos(float64(frequency*(2*at+1))*math.Pi/16) / 2
	}
	k := 0
	for diagonal := range 15 {
		for x := max(0, diagonal-7); x <= min(7, diagonal); x, k = x+1, k+1 {
			across, down := x, diagonal-x
			if diagonal%2 == 1 {
				across, down = down, across
			}
			for i := range waves[k] {
				waves[k][i] = int16(math.Round(cosine(across, i%8) * cosine(down, i/8) * (1 << (15 + point) / termScale)))
			}
		}
	}
})

// render writes the pixels of a block, which has at least one term.
func render(pix []byte, stride int, terms []term) {
	pix = pix[:7*stride+8]
	if hasVectors {
		renderVectors(&pix[0], stride, terms)
	} else {
		renderPlainly(pix, stride, terms)
	}
}

// renderPlainly is what renderVectors does, bit for bit. A sum may overflow on its way to the answer.
func renderPlainly(pix []byte, stride int, terms []term) {
	var sums [64]int16
	for _, t := range terms {
		for i, sample := range &waves[t.wave] {
			sums[i] += int16((int32(t.strength)*int32(sample) + 1<<14) >> 15)
		}
	}
	for i, sum := range &sums {
		pix[i/8*stride+i%8] = byte(max(0, min(255, (sum+midGrey)>>point)))
	}
}
