package photo

import (
	"image"
	"image/draw"
)

// background shows through transparent pixels: a grey that hides neither dark
// hair nor pale skin.
const background = 128

// rowReader writes row y of a picture as blue, green and red bytes.
type rowReader func(y int, to []byte)

func rowsOf(picture image.Image, levels levels) rowReader {
	bounds := picture.Bounds()
	switch m := picture.(type) {
	case *image.YCbCr:
		return func(y int, to []byte) { levels.convertRow(m, bounds.Min.Y+y, to) }
	case *image.NYCbCrA:
		return func(y int, to []byte) {
			levels.convertRow(&m.YCbCr, bounds.Min.Y+y, to)
			alpha := m.A[y*m.AStride:]
			for i, v := range to {
				a := uint32(alpha[i/3])
				to[i] = byte((uint32(v)*a + background*(255-a) + 127) / 255)
			}
		}
	}
	// The draw package has a quick way to premultiplied RGBA from all the rest.
	row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	return func(y int, to []byte) {
		draw.Draw(row, row.Rect, picture, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		for from := row.Pix; len(from) >= 4 && len(to) >= 3; from, to = from[4:], to[3:] {
			behind := byte(background * uint32(255-from[3]) / 255)
			to[0], to[1], to[2] = from[2]+behind, from[1]+behind, from[0]+behind
		}
	}
}

// levels holds BT.601's factors from YCbCr to RGB, times 65536.
type levels struct{ black, luma, redCr, greenCb, greenCr, blueCb int32 }

var (
	fullLevels = levels{0, 65536, 91881, 22554, 46802, 116130}
	// Lossy WebP keeps luma between 16 and 235, which its decoder does not undo.
	videoLevels = levels{16, 76309, 104597, 25675, 53279, 132201}
)

func (l *levels) convertRow(m *image.YCbCr, y int, to []byte) {
	luma := m.Y[m.YOffset(m.Rect.Min.X, y):][:m.Rect.Dx()]
	chroma := m.COffset(m.Rect.Min.X, y)
	cbs, crs := m.Cb[chroma:], m.Cr[chroma:]
	shift := uint(0)
	switch m.SubsampleRatio {
	case image.YCbCrSubsampleRatio420, image.YCbCrSubsampleRatio422:
		shift = 1
	case image.YCbCrSubsampleRatio410, image.YCbCrSubsampleRatio411:
		shift = 2
	}
	offset := 1<<15 - l.black*l.luma
	x := 0
	if shift == 1 && *l == fullLevels {
		x = convertPairs(to, luma, cbs, crs)
	}
	// Nearly every photo shares its colour between two pixels.
	for ; shift == 1 && x+1 < len(luma); x += 2 {
		b, g, r := l.tint(cbs[x>>1], crs[x>>1])
		left, right := int32(luma[x])*l.luma+offset, int32(luma[x+1])*l.luma+offset
		p := (*[6]byte)(to[3*x:])
		p[0], p[1], p[2] = clamp(left+b), clamp(left+g), clamp(left+r)
		p[3], p[4], p[5] = clamp(right+b), clamp(right+g), clamp(right+r)
	}
	for ; x < len(luma); x++ {
		b, g, r := l.tint(cbs[x>>shift], crs[x>>shift])
		grey := int32(luma[x])*l.luma + offset
		p := (*[3]byte)(to[3*x:])
		p[0], p[1], p[2] = clamp(grey+b), clamp(grey+g), clamp(grey+r)
	}
}

func (l *levels) tint(cb, cr byte) (b, g, r int32) {
	u, v := int32(cb)-128, int32(cr)-128
	return l.blueCb * u, -l.greenCb*u - l.greenCr*v, l.redCr * v
}

func clamp(v int32) byte {
	if uint32(v) >= 1<<24 {
		return byte(^(v >> 31))
	}
	return byte(v >> 16)
}
