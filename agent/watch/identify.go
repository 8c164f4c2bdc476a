package watch

import (
	"errors"

	"lintel/agent/event"
	"lintel/agent/track"
	"lintel/face"
	"lintel/inference"
)

// Face is the answer for one face in a photo.
type Face struct {
	Box [4]int `json:"box"`
	// Person is nil unless the face is theirs beyond doubt; Reason then says why.
	Person *event.Person `json:"person"`
	Score  float32       `json:"score"`
	Live   float32       `json:"live"`
	Masked bool          `json:"masked"`
	Reason face.Reason   `json:"reason"`
}

// Identify names the faces in a photo. A photo is a picture by nature, so
// liveness is reported and withholds no name.
func Identify(engine *inference.Engine, photo face.Image, minFace float32, search track.Search) ([]Face, error) {
	still, err := engine.Survey(photo)
	if err != nil {
		return nil, err
	}
	faces := make([]Face, len(still.Views))
	for i, view := range still.Views {
		f := &faces[i]
		f.Box = still.PhotoBox(view).Pixels()
		err := engine.Admit(view, inference.MatchLimits(minFace))
		if flaw, ok := errors.AsType[*face.Flaw](err); ok {
			f.Reason = flaw.Reason
			continue
		} else if err != nil {
			return nil, err
		}
		result, err := search(view.Sample)
		if err != nil {
			return nil, err
		}
		live, err := engine.Liveness(still.Picture, view.Box)
		if err != nil {
			return nil, err
		}
		f.Score, f.Live = face.Rounded(result.Score), face.Rounded(live)
		switch {
		case result.Accepted():
			f.Person = &event.Person{ID: result.Person.ID, Name: result.Person.Name}
		case result.Within(0):
			f.Reason = face.Uncertain
		default:
			f.Reason = face.Unknown
		}
	}
	return faces, nil
}
