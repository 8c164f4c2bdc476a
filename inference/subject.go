package inference

import (
	"errors"
	"fmt"
)

// ErrNoFace is the error for a picture in which nobody was found.
var ErrNoFace = errors.New("no face was found; use a sharp picture of someone who faces the camera")

// A face this much narrower than the largest is in the background.
const backgroundWidth = 0.5

// Subject returns the one face that a picture is of, given all its faces with
// the largest first.
func Subject(views []*View) (*View, error) {
	if len(views) == 0 {
		return nil, ErrNoFace
	}
	var rivals []*View
	for _, v := range views {
		// Prints on clothes and the like are found less surely than a face beside them.
		if v.Confidence >= sureConfidence || !anySure(views) {
			if len(rivals) == 0 || v.Box.W >= backgroundWidth*rivals[0].Box.W {
				rivals = append(rivals, v)
			}
		}
	}
	if len(rivals) > 1 {
		return nil, fmt.Errorf("there are %d faces; crop the picture to one", len(rivals))
	}
	return rivals[0], nil
}

func anySure(views []*View) bool {
	for _, v := range views {
		if v.Confidence >= sureConfidence {
			return true
		}
	}
	return false
}
