package raster

import (
	"encoding/binary"
	"slices"
	"sync"

	"lintel/face"
)

// Places are fixed-point numbers with this many bits after the point.
const (
	fractionBits = 24
	one          = 1 << fractionBits
)

// place is a point of the source, or a step across it.
type place struct{ x, y int64 }

// Most pixels go to a detector at half size, where each is the mean of four.
var halving, midway = place{2 * one, 0}, place{one / 2, one / 2}

// offset is that of the pixel above and to the left.
func (p place) offset(stride int) int {
	return int(p.y>>fractionBits)*stride + 3*int(p.x>>fractionBits)
}

// Warp fills dst from src by bilinear interpolation. All outside src is black.
func Warp(dst, src face.Image, m Affine) {
	fixed := func(v float32) int64 { return int64(float64(v) * one) }
	step := place{fixed(m.XX), fixed(m.YX)}
	// A load takes eight bytes, so the last two columns go the careful way.
	inner := place{int64(src.Width-2) << fractionBits, int64(src.Height-1) << fractionBits}
	pix, stride := src.Pix[:3*src.Width*src.Height], 3*src.Width
	for row := range dst.Height {
		out := dst.Pix[3*dst.Width*row:][:3*dst.Width]
		at := place{fixed(m.XY)*int64(row) + fixed(m.X0), fixed(m.YY)*int64(row) + fixed(m.Y0)}
		for len(out) >= 3 {
			count, left := int64(1), int64(len(out)/3)
			switch {
			// A store takes four bytes, so the row's last pixel goes the careful way too.
			case left > 1 && 0 <= at.x && at.x < inner.x && 0 <= at.y && at.y < inner.y:
				count = stepsWithin(at.y, step.y, inner.y, stepsWithin(at.x, step.x, inner.x, left-1))
				if step == halving && at.x&(one-1) == midway.x && at.y&(one-1) == midway.y && count > 2 {
					count = (count - 1) &^ 1
					halveRun(out[:3*count], pix[at.offset(stride):], stride)
				} else {
					blendRun(out[:3*count], pix, stride, at, step)
				}
			case touches(&src, at):
				blendEdge(out, &src, at)
			default:
				count = max(1, stepsBeside(at.x, step.x, src.Width, left), stepsBeside(at.y, step.y, src.Height, left))
				clear(out[:3*count])
			}
			out, at = out[3*count:], place{at.x + count*step.x, at.y + count*step.y}
		}
	}
}

// stepsWithin counts the places from at onwards that lie in [0, end), up to most.
func stepsWithin(at, step, end, most int64) int64 {
	switch {
	case step > 0:
		return min(most, 1+(end-1-at)/step)
	case step < 0:
		return min(most, 1-at/step)
	}
	return most
}

// stepsBeside counts the places from at onwards that touch none of that many pixels, up to most.
func stepsBeside(at, step int64, pixels int, most int64) int64 {
	const far = 1 << 61
	switch end := int64(pixels) * one; {
	case at < -one:
		return stepsWithin(far+at+one, step, far, most)
	case at >= end:
		return stepsWithin(at-end, step, far, most)
	}
	return 0
}

// blendRunPlainly fills out from places whose neighbours are all in the picture.
// blendRun does the same, bit for bit, and may spoil the byte after out.
func blendRunPlainly(out, pix []byte, stride int, at, step place) {
	for ; len(out) >= 3; out = out[3:] {
		i := at.offset(stride)
		blendPixel(out, binary.LittleEndian.Uint64(pix[i:]), binary.LittleEndian.Uint64(pix[i+stride:]), at)
		at.x, at.y = at.x+step.x, at.y+step.y
	}
}

// halveRunPlainly fills an even number of pixels. halveRun does the same, bit for
// bit, and may read and spoil as much as for one pixel more.
func halveRunPlainly(out, pix []byte, stride int) { blendRunPlainly(out, pix, stride, midway, halving) }

// touches reports whether any of a place's four neighbours is in the picture.
func touches(src *face.Image, at place) bool {
	return uint64(at.x>>fractionBits+1) <= uint64(src.Width) && uint64(at.y>>fractionBits+1) <= uint64(src.Height)
}

func blendEdge(out []byte, src *face.Image, at place) {
	left, top := int(at.x>>fractionBits), int(at.y>>fractionBits)
	blendPixel(out, pixel(src, left, top)|pixel(src, left+1, top)<<24, pixel(src, left, top+1)|pixel(src, left+1, top+1)<<24, at)
}

// blendPixel takes two rows of B0 G0 R0 B1 G1 R1. Three bytes at a time are blended in one word.
func blendPixel(out []byte, upper, lower uint64, at place) {
	across, down := uint64(at.x>>(fractionBits-8))&0xff, uint64(at.y>>(fractionBits-8))&0xff
	b0r0g1 := blend(upper&lanes, lower&lanes, down)
	g0b1r1 := blend(upper>>8&lanes, lower>>8&lanes, down)
	brg := blend(b0r0g1&0xffffffff|g0b1r1<<32&lanes, g0b1r1>>16|b0r0g1&^0xffffffff, across)
	out[0], out[1], out[2] = byte(brg), byte(brg>>32), byte(brg>>16)
}

// lanes holds three bytes with room above each for a product.
const lanes = 0x00ff_00ff_00ff

// blend mixes a with weight/256 of b in each lane.
func blend(a, b, weight uint64) uint64 {
	return (a<<8 + (b-a)*weight + 0x0080_0080_0080) >> 8 & lanes
}

func pixel(src *face.Image, x, y int) uint64 {
	if uint(x) >= uint(src.Width) || uint(y) >= uint(src.Height) {
		return 0
	}
	p := src.Pix[3*(y*src.Width+x):]
	return uint64(p[0]) | uint64(p[1])<<8 | uint64(p[2])<<16
}

var spares = sync.Pool{New: func() any { return new([]byte) }}

// WarpSmooth is Warp for maps that may shrink a lot: where Warp would skip
// source pixels and alias, it averages them.
func WarpSmooth(dst, src face.Image, m Affine) {
	if m.Scale() <= 2 {
		Warp(dst, src, m)
		return
	}
	spare := spares.Get().(*[]byte)
	defer spares.Put(spare)
	*spare = slices.Grow(*spare, 4*len(dst.Pix))
	double := face.Image{Width: 2 * dst.Width, Height: 2 * dst.Height, Pix: (*spare)[:4*len(dst.Pix)]}
	halve := Stretch(double.Bounds(), dst.Width, dst.Height)
	WarpSmooth(double, src, m.After(halve.Invert()))
	Warp(dst, double, halve)
}

// Turn returns src turned clockwise by a quarter, and the map from the result
// back to src.
func Turn(src face.Image) (face.Image, Affine) {
	dst := face.NewImage(src.Height, src.Width)
	back := Affine{XY: 1, YX: -1, Y0: float32(src.Height - 1)}
	Warp(dst, src, back)
	return dst, back
}
