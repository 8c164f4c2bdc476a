package face

import "math"

// Point is a place in a picture, in pixels. Whole numbers are pixel centres.
type Point struct{ X, Y float32 }

// Distance is the straight distance to q.
func (p Point) Distance(q Point) float32 {
	return float32(math.Hypot(float64(p.X-q.X), float64(p.Y-q.Y)))
}

// Box is an upright rectangle: its top left corner and its size, in pixels.
type Box struct{ X, Y, W, H float32 }

// BoxAround returns the box of the given size whose centre is c.
func BoxAround(c Point, w, h float32) Box {
	return Box{X: c.X - w/2, Y: c.Y - h/2, W: w, H: h}
}

// Centre is the middle of the box.
func (b Box) Centre() Point { return Point{b.X + b.W/2, b.Y + b.H/2} }

// Area is the box's size in square pixels.
func (b Box) Area() float32 { return b.W * b.H }

// Intersect is the part that both boxes cover; it has no area if they are apart.
func (b Box) Intersect(o Box) Box {
	x, y := max(b.X, o.X), max(b.Y, o.Y)
	return Box{X: x, Y: y, W: max(0, min(b.X+b.W, o.X+o.W)-x), H: max(0, min(b.Y+b.H, o.Y+o.H)-y)}
}

// IoU is the area that both boxes cover over the area that either covers.
func (b Box) IoU(o Box) float32 {
	shared := b.Intersect(o).Area()
	if shared == 0 {
		return 0
	}
	return shared / (b.Area() + o.Area() - shared)
}

// Pixels is x, y, width and height, rounded, as events and commands print them.
func (b Box) Pixels() [4]int {
	round := func(v float32) int { return int(math.Round(float64(v))) }
	return [4]int{round(b.X), round(b.Y), round(b.W), round(b.H)}
}
