package watch

import (
	"time"

	"lintel/face"
)

const (
	// The picture is judged by the mean green of motionGrid² cells, each from
	// four by four of its pixels.
	motionGrid = 24
	// minChange is the change of a cell's mean that sensor noise does not reach.
	minChange = 5
	// glanceEvery bounds the wait for a face that came too gently to be noticed.
	glanceEvery = time.Second
)

// motion spares the detector a scene in which nothing has changed.
type motion struct {
	// reference is the scene when it last stirred, so that slow change adds up.
	reference [motionGrid * motionGrid]int16
	taken     time.Time
}

func (m *motion) stirred(frame face.Frame) bool {
	const points = 4 * motionGrid
	var columns [points]int
	for x := range columns {
		columns[x] = 3*((2*x+1)*frame.Width/(2*points)) + 1
	}
	var sums [motionGrid * motionGrid]int16
	for y := range points {
		row := frame.Pix[3*frame.Width*((2*y+1)*frame.Height/(2*points)):]
		cells := sums[y/4*motionGrid:]
		for x, at := range columns {
			cells[x/4] += int16(row[at])
		}
	}
	stirred := frame.Time.Sub(m.taken) >= glanceEvery
	for i, sum := range sums {
		change := sum - m.reference[i]
		stirred = stirred || max(change, -change) > 16*minChange
	}
	if stirred {
		m.reference, m.taken = sums, frame.Time
	}
	return stirred
}
