package photo

import "lintel/face"

// shrink gathers the rows into an image no longer than longest. Each new pixel
// is the mean of the area that it covers. No full-size copy is made.
func shrink(read rowReader, width, height, longest int) face.Image {
	side := max(width, height)
	if side <= longest {
		out := newImage(width, height)
		for y := range height {
			read(y, out.Pix[3*width*y:][:3*width])
		}
		return out
	}
	scaled := func(length int) int { return max(1, (length*longest+side/2)/side) }
	out := newImage(scaled(width), scaled(height))

	// In whole units, an old row is out.Height high and a new one is height high.
	row, sums := make([]byte, 3*width), make([]uint32, 3*width)
	to, room := out.Pix, height
	for y := range height {
		read(y, row)
		share := min(out.Height, room)
		addRow(sums, row, share)
		if room -= share; room == 0 {
			narrow(to[:3*out.Width], sums, height)
			clear(sums)
			addRow(sums, row, out.Height-share)
			to, room = to[3*out.Width:], height-(out.Height-share)
		}
	}
	return out
}

func addRow(sums []uint32, row []byte, weight int) {
	done := addBytes(sums, row, weight)
	sums, row = sums[done:len(row)], row[done:]
	for i, v := range row {
		sums[i] += uint32(v) * uint32(weight)
	}
}

// narrow averages a row of sums, each of the given weight, across into to.
func narrow(to []byte, sums []uint32, weight int) {
	width, newWidth := len(sums)/3, len(to)/3
	scale := 1 / (float32(width) * float32(weight))
	for left := newWidth; len(to) > 0; to = to[3:] {
		var b, g, r float32
		for room := width; room > 0; {
			share := min(left, room)
			b += float32(sums[0]) * float32(share)
			g += float32(sums[1]) * float32(share)
			r += float32(sums[2]) * float32(share)
			room -= share
			if left -= share; left == 0 {
				sums, left = sums[3:], newWidth
			}
		}
		to[0], to[1], to[2] = byte(b*scale+0.5), byte(g*scale+0.5), byte(r*scale+0.5)
	}
}
