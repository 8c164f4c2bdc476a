package watch

import (
	"errors"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/track"
	"lintel/face"
	"lintel/inference"
)

// Face is the answer for one face in a photo.
type Face struct {
	Box [4]int `json:"box"`
	// Person is nil unless the face is theirs beyond doubt; Reason then says why.
	Person    *event.Person `json:"person"`
	Score     float32       `json:"score"`
	Live      float32       `json:"live"`
	Masked    bool          `json:"masked"`
	Reason    face.Reason   `json:"reason"`
	Pose      face.Pose     `json:"pose"`
	Attentive bool          `json:"attentive"`
	// Infrared marks a picture without colour. Its liveness is unknown and given as 0, as is an unusable face's.
	Infrared bool `json:"infrared,omitempty"`

	// Detection, Sample and Nearest are for callers that say more. A face that is
	// unusable has no Nearest, and may have no embedding.
	Detection face.Detection `json:"-"`
	Sample    face.Sample    `json:"-"`
	Nearest   gallery.Result `json:"-"`
}

// Identify names the faces in a photo, the largest first. A photo is a picture by
// nature, so liveness is reported and withholds no name.
func Identify(engine *inference.Engine, photo face.Image, minFace float32, search track.Search) ([]Face, error) {
	still, err := engine.SurveyAmong(photo, func(view *inference.View) bool {
		var f Face
		return f.name(engine, view, minFace, search) == nil && f.Person != nil // An error comes again below.
	})
	if err != nil {
		return nil, err
	}
	faces := make([]Face, len(still.Views))
	for i, view := range still.Views {
		f := &faces[i]
		if err := f.name(engine, view, minFace, search); err != nil {
			return nil, err
		}
		f.Detection, f.Sample = face.Detection{Box: still.PhotoBox(view), Confidence: view.Confidence}, view.Sample
		f.Box, f.Pose, f.Attentive = f.Detection.Box.Pixels(), view.Pose.Rounded(), view.Attentive()
		f.Masked, f.Infrared = view.Traits.Masked, view.Traits.Grey
		live, err := engine.LiveIfUsable(view, inference.MatchLimits(minFace))
		if err != nil {
			return nil, err
		}
		f.Live = face.Rounded(live)
	}
	return faces, nil
}

func (f *Face) name(engine *inference.Engine, view *inference.View, minFace float32, search track.Search) error {
	err := engine.Admit(view, inference.MatchLimits(minFace))
	if flaw, ok := errors.AsType[*face.Flaw](err); ok {
		f.Reason = flaw.Reason
		return nil
	} else if err != nil {
		return err
	}
	if f.Nearest, err = search(view.Sample); err != nil {
		return err
	}
	f.Score = face.Rounded(f.Nearest.Score)
	switch {
	case f.Nearest.Accepted():
		f.Person = &event.Person{ID: f.Nearest.Person.ID, Name: f.Nearest.Person.Name}
	case f.Nearest.Within(0):
		f.Reason = face.Uncertain
	default:
		f.Reason = face.Unknown
	}
	return nil
}
