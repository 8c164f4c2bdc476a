package baseline

import (
	"encoding/binary"
	"math"
)

// point is how many of a block's bits lie after the binary point. Whole numbers
// give every processor the same pixels.
const point = 20

// block is eight rows of eight coefficients.
type block [64]int64

// steps says, in a file's zigzag order, where each coefficient lies in its block and what one unit of it is worth.
type steps [64]struct {
	size  int64
	place uint
}

// newSteps folds into the file's table the factors that transform leaves out.
func newSteps(table []byte) *steps {
	factor := func(frequency int) float64 {
		if frequency == 0 {
			return 1
		}
		return math.Sqrt2 * math.Cos(float64(frequency)*math.Pi/16)
	}
	var s steps
	k := 0
	for diagonal := range 15 {
		for x := max(0, diagonal-7); x <= min(7, diagonal); x, k = x+1, k+1 {
			column, row := x, diagonal-x
			if diagonal%2 == 1 {
				column, row = row, column
			}
			s[k].place = uint(8*row + column)
			s[k].size = int64(math.Round(float64(table[k]) * factor(column) * factor(row) / 8 * (1 << point)))
		}
	}
	return &s
}

// render writes the block's pixels. used is as readBlock gives it.
func (b *block) render(used uint64, pix []byte, stride int) {
	b[0] += 128<<point + 1<<(point-1)
	if used == 0 {
		flat := clamp(b[0]) * 0x0101010101010101
		for y := range 8 {
			binary.LittleEndian.PutUint64(pix[y*stride:], flat)
		}
		return
	}
	var columns, rows block
	transform(b, &columns)
	transform(&columns, &rows)
	for y := range 8 {
		p, to := (*[8]int64)(rows[8*y:]), (*[8]byte)(pix[y*stride:])
		if uint64(p[0]|p[1]|p[2]|p[3]|p[4]|p[5]|p[6]|p[7]) >= 256<<point {
			for x, v := range p {
				to[x] = byte(clamp(v))
			}
			continue
		}
		to[0], to[1], to[2], to[3] = byte(p[0]>>point), byte(p[1]>>point), byte(p[2]>>point), byte(p[3]>>point)
		to[4], to[5], to[6], to[7] = byte(p[4]>>point), byte(p[5]>>point), byte(p[6]>>point), byte(p[7]>>point)
	}
}

func clamp(v int64) uint64 { return uint64(max(0, min(255, v>>point))) }

// transform is the inverse cosine transform of Arai, Agui and Nakajima. It reads columns and writes rows.
func transform(from, to *block) {
	// √2, 2 cos(π/8), and 2 (cos(π/8) ∓ cos(3π/8)), times 2 to the power of point.
	const root2, turn, narrow, wide = 1482910, 1937516, 1134970, 2740061
	for i := range 8 {
		sum04, diff04 := from[i]+from[32+i], from[i]-from[32+i]
		sum26 := from[16+i] + from[48+i]
		diff26 := (from[16+i]-from[48+i])*root2>>point - sum26
		sum17, diff17 := from[8+i]+from[56+i], from[8+i]-from[56+i]
		sum53, diff53 := from[40+i]+from[24+i], from[40+i]-from[24+i]
		shared := (diff53 + diff17) * turn
		odd0 := sum17 + sum53
		odd1 := (shared-diff53*wide)>>point - odd0
		odd2 := (sum17-sum53)*root2>>point - odd1
		odd3 := (shared-diff17*narrow)>>point - odd2
		row := (*[8]int64)(to[8*i:])
		row[0], row[7] = sum04+sum26+odd0, sum04+sum26-odd0
		row[1], row[6] = diff04+diff26+odd1, diff04+diff26-odd1
		row[2], row[5] = diff04-diff26+odd2, diff04-diff26-odd2
		row[3], row[4] = sum04-sum26+odd3, sum04-sum26-odd3
	}
}
