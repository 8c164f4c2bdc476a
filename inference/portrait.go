package inference

import (
	"errors"
	"fmt"
	"slices"

	"lintel/face"
)

// ErrNoFace is the error for a picture in which nobody was found.
var ErrNoFace = errors.New("no face was found; use a sharp picture of someone who faces the camera")

// SeveralFaces is the error for a picture that could be of any of these, from
// left to right.
type SeveralFaces []face.Box

func (s SeveralFaces) Error() string {
	return fmt.Sprintf("there are %d faces; choose one, counting from the left, or crop the picture", len(s))
}

// A face this much narrower than the largest is in the background.
const backgroundWidth = 0.5

// Portrait returns the usable view of the one person whom a picture shows. Where
// it shows several, pick chooses one, counting from 1 at the left; 0 chooses none.
func (e *Engine) Portrait(picture face.Image, pick int, limits Limits) (*View, error) {
	still, err := e.Survey(picture)
	if err != nil {
		return nil, err
	}
	views := foreground(still.Views)
	switch {
	case len(views) == 0:
		return nil, ErrNoFace
	case pick < 0 || pick > len(views):
		return nil, fmt.Errorf("face %d was chosen, and the picture has %d", pick, len(views))
	case pick == 0 && len(views) > 1:
		several := make(SeveralFaces, len(views))
		for i, v := range views {
			several[i] = still.PhotoBox(v)
		}
		return nil, several
	}
	view := views[max(0, pick-1)]
	view.Traits.Posed = view.posed()
	return view, e.Admit(view, limits)
}

// foreground takes a picture's faces, the largest first, and returns those that
// it could be a portrait of, from left to right.
func foreground(views []*View) (rivals []*View) {
	// Prints on clothes and the like are found less surely than a face beside them.
	sure := func(v *View) bool { return v.Confidence >= sureConfidence }
	anySure := slices.ContainsFunc(views, sure)
	for _, v := range views {
		if (sure(v) || !anySure) && (len(rivals) == 0 || v.Box.W >= backgroundWidth*rivals[0].Box.W) {
			rivals = append(rivals, v)
		}
	}
	slices.SortFunc(rivals, func(a, b *View) int { return int(a.Box.X - b.Box.X) })
	return rivals
}
