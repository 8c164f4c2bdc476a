// Package baseline decodes the kind of JPEG that cameras and phones write, a
// strip at a time, so that a large one needs no more memory than a small one.
// Other kinds, and saying what is wrong with a file, are left to image/jpeg.
package baseline

import (
	"bytes"
	"image"
)

// Decoder goes through a picture from the top.
type Decoder struct {
	Width, Height int

	components []component
	// interval is how many units lie between two restart markers, and left how many until the next.
	interval, left int
	restarts       byte
	// rest is the file from the marker that ends the bits.
	rest    []byte
	bits    bitReader
	terms   [64]term
	strip   image.YCbCr
	damaged bool
}

// component is the luma or one of the chromas.
type component struct {
	id byte
	// across and down count its blocks in a unit.
	across, down int
	// steps are what one unit of each coefficient is worth.
	steps  *[64]byte
	dc, ac *codes
	// level is the last block's first coefficient.
	level  int64
	pix    []byte
	stride int
}

// Open returns false for any file but a grey or YCbCr JPEG of one scan.
func Open(file []byte) (*Decoder, bool) {
	var h header
	d, ok := h.read(file)
	if !ok {
		return nil, false
	}
	fillWaves()
	luma := &d.components[0]
	units := (d.Width + 8*luma.across - 1) / (8 * luma.across)
	d.strip.Rect.Max.X, d.strip.YStride, d.strip.CStride = d.Width, 8*luma.across*units, 8*units
	d.strip.Y, d.strip.Cb, d.strip.Cr = make([]byte, 8*luma.down*d.strip.YStride), bytes.Repeat([]byte{128}, 64*units), bytes.Repeat([]byte{128}, 64*units)
	for i, pix := range [][]byte{d.strip.Y, d.strip.Cb, d.strip.Cr}[:len(d.components)] {
		d.components[i].pix, d.components[i].stride = pix, 8*d.components[i].across*units
	}
	d.rest, d.left = d.bits.load(d.rest), d.interval
	return d, true
}

// Strip returns the part of the picture that holds row y, until the next call. y must not fall.
func (d *Decoder) Strip(y int) *image.YCbCr {
	for rect := &d.strip.Rect; y >= rect.Max.Y; {
		rect.Min.Y, rect.Max.Y = rect.Max.Y, rect.Max.Y+8*d.components[0].down
		for unit := 0; unit < d.strip.CStride/8 && !d.damaged; unit++ {
			d.decodeUnit(unit)
		}
	}
	return &d.strip
}

// Sound reports, after the last strip, whether the strips were the whole and right picture.
func (d *Decoder) Sound() bool {
	return !d.damaged && bytes.HasPrefix(d.rest, []byte{0xff, endOfImage})
}

func (d *Decoder) decodeUnit(unit int) {
	if d.interval > 0 && d.left == 0 {
		d.restart()
	}
	d.left--
	for i := range d.components {
		c := &d.components[i]
		for y := range c.down {
			for x := range c.across {
				count := d.bits.readBlock(c, &d.terms)
				if count == 0 {
					d.damaged = true
					return
				}
				render(c.pix[8*(y*c.stride+unit*c.across+x):], c.stride, d.terms[:count])
			}
		}
	}
}

func (d *Decoder) restart() {
	rest, ok := bytes.CutPrefix(d.rest, []byte{0xff, firstRestart + d.restarts%8})
	d.damaged = d.damaged || !ok
	d.rest, d.left, d.restarts = d.bits.load(rest), d.interval, d.restarts+1
	for i := range d.components {
		d.components[i].level = 0
	}
}
