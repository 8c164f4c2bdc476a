package watch

import (
	"time"

	"lintel/face"
	"lintel/inference"
)

const (
	// While faces are being followed, the whole frame is searched this often for new ones.
	sweepEvery = 180 * time.Millisecond
	// FaceBoxes misses many masked faces, so a scene gets a second look: this often
	// while it stirs and seems empty, and this often while others are followed.
	recheckEmptyEvery, recheckBusyEvery = 300 * time.Millisecond, time.Second
	// Faces below this share of the wanted width are too far away to follow.
	nearEnough = 0.75
)

// finder chooses, frame by frame, the cheapest way to find the faces.
type finder struct {
	// near are the faces to follow.
	near             []face.Box
	swept, rechecked time.Time
}

func (f *finder) find(engine *inference.Engine, frame face.Frame, minWidth float32) (found []face.Detection, err error) {
	now := frame.Time
	if len(f.near) == 0 || now.Sub(f.swept) >= sweepEvery {
		f.swept = now
		if found, err = engine.Detect(frame.Image, minWidth); err != nil {
			return nil, err
		}
	}
	since := now.Sub(f.rechecked)
	if since >= recheckBusyEvery || since >= recheckEmptyEvery && len(found)+len(f.near) == 0 {
		f.rechecked = now
		more, err := engine.SecondLook(frame.Image, minWidth)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	if found, err = engine.Follow(frame.Image, found, f.near); err != nil {
		return nil, err
	}
	f.near = f.near[:0]
	for _, d := range found {
		if d.Box.W >= nearEnough*minWidth {
			f.near = append(f.near, d.Box)
		}
	}
	return found, nil
}
