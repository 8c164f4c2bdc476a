package raster

import (
	"encoding/binary"

	"lintel/face"
)

// Places are fixed-point numbers with this many bits after the point.
const fractionBits = 24

// Warp fills dst from src by bilinear interpolation. All outside src is black.
func Warp(dst, src face.Image, m Affine) {
	fixed := func(v float32) int64 { return int64(float64(v) * (1 << fractionBits)) }
	stepX, stepY := fixed(m.XX), fixed(m.YX)
	stride := 3 * src.Width
	// A load takes eight bytes, so the last two columns go the careful way.
	innerW, innerH := uint(max(0, src.Width-2)), uint(max(0, src.Height-1))
	for row := range dst.Height {
		out := dst.Pix[3*dst.Width*row:][:3*dst.Width]
		x, y := fixed(m.XY)*int64(row)+fixed(m.X0), fixed(m.YY)*int64(row)+fixed(m.Y0)
		for ; len(out) >= 3; out = out[3:] {
			left, top := int(x>>fractionBits), int(y>>fractionBits)
			var upper, lower uint64
			if uint(left) < innerW && uint(top) < innerH {
				at := top*stride + 3*left
				upper = binary.LittleEndian.Uint64(src.Pix[at : at+8])
				lower = binary.LittleEndian.Uint64(src.Pix[at+stride : at+stride+8])
			} else if left >= -1 && left < src.Width && top >= -1 && top < src.Height {
				upper = pixel(&src, left, top) | pixel(&src, left+1, top)<<24
				lower = pixel(&src, left, top+1) | pixel(&src, left+1, top+1)<<24
			}
			// The bytes are B0 G0 R0 B1 G1 R1. Three at a time are blended in one word.
			across, down := uint64(x>>(fractionBits-8))&0xff, uint64(y>>(fractionBits-8))&0xff
			b0r0g1 := blend(upper&lanes, lower&lanes, down)
			g0b1r1 := blend(upper>>8&lanes, lower>>8&lanes, down)
			brg := blend(b0r0g1&0xffffffff|g0b1r1<<32&lanes, g0b1r1>>16|b0r0g1&^0xffffffff, across)
			out[0], out[1], out[2] = byte(brg), byte(brg>>32), byte(brg>>16)
			x, y = x+stepX, y+stepY
		}
	}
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

// WarpSmooth is Warp for maps that may shrink a lot: where Warp would skip
// source pixels and alias, it averages them.
func WarpSmooth(dst, src face.Image, m Affine) {
	if m.Scale() <= 2 {
		Warp(dst, src, m)
		return
	}
	double := face.NewImage(2*dst.Width, 2*dst.Height)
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
