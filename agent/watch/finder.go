package watch

import (
	"time"

	"lintel/face"
	"lintel/inference"
)

const (
	// While faces are being followed, the whole frame is searched this often for new ones.
	sweepEvery = 180 * time.Millisecond
	// A stirring scene that seems to hold no face gets a second look this often.
	secondLookEvery = 300 * time.Millisecond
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
	if found, err = engine.Follow(frame.Image, found, f.near); err != nil {
		return nil, err
	}
	if len(found) == 0 && now.Sub(f.rechecked) >= secondLookEvery {
		f.rechecked = now
		if found, err = engine.SecondLook(frame.Image, minWidth); err != nil {
			return nil, err
		}
	}
	f.near = f.near[:0]
	for _, d := range found {
		if d.Box.W >= nearEnough*minWidth {
			f.near = append(f.near, d.Box)
		}
	}
	return found, nil
}
