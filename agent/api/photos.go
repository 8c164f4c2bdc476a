package api

import (
	"context"
	"errors"
	"fmt"

	"lintel/agent/auth"
	"lintel/agent/crops"
	"lintel/agent/enrol"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/agent/watch"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
)

// The operations on uploads, which need a daemon. None causes an event.
var (
	EnrolPhotos = operation("enrol-photos", auth.Operator, (*Service).enrolPhotos)
	Identify    = operation("identify", auth.Viewer, (*Service).identify)
	Verify      = operation("verify", auth.Viewer, (*Service).verify)
)

// File is an uploaded photo.
type File struct {
	Name    string
	Content []byte
}

// Photos are to be enrolled under a name.
type Photos struct {
	Name  string
	Files []File
	// Face chooses among several; see inference.Engine.Portrait.
	Face  int
	Force bool
}

// Results has one for each file.
type Results struct {
	Results []Enrolled `json:"results"`
}

// Outcome is how an enrolment ended.
type Outcome string

// The outcomes. Several asks for a choice of face, and Doubt for force.
const (
	Added   Outcome = "enrolled"
	Already Outcome = "already"
	Several Outcome = "several"
	Doubt   Outcome = "doubt"
	Refused Outcome = "refused"
)

// NoFace is the reason for a picture that shows nobody.
const NoFace face.Reason = "no_face"

// Enrolled is the result of one enrolment.
type Enrolled struct {
	File    string          `json:"file,omitempty"`
	Outcome Outcome         `json:"outcome"`
	Person  *gallery.Person `json:"person,omitempty"`
	Added   []string        `json:"added,omitempty"`
	Warning string          `json:"warning,omitempty"`
	Message string          `json:"message,omitempty"`
	Reason  face.Reason     `json:"reason,omitempty"`
	// Faces are those to choose from, in a picture of Width by Height.
	Faces  []Choice `json:"faces,omitempty"`
	Width  int      `json:"width,omitempty"`
	Height int      `json:"height,omitempty"`
}

// Choice is one face of several.
type Choice struct {
	Box  [4]int `json:"box"`
	Crop JPEG   `json:"crop"`
}

// Faces are those of a photo, the largest first.
type Faces struct {
	Faces []watch.Face `json:"faces"`
}

// Verdict says whether two photos show one person.
type Verdict struct {
	Same  bool    `json:"same"`
	Score float32 `json:"score"`
}

func (s *Service) enrolPhotos(ctx context.Context, p Photos) (out Results, err error) {
	if _, err := gallery.CleanName(p.Name); err != nil {
		return out, err
	}
	for _, file := range p.Files {
		var e gallery.Enrolment
		result := Enrolled{File: file.Name}
		err := s.Photos.Look(ctx, file.Content, func(engine *inference.Engine, picture face.Image) (err error) {
			e, err = enrol.Photo(engine, picture, p.Face)
			several, _ := errors.AsType[inference.SeveralFaces](err)
			for _, box := range several {
				result.Faces = append(result.Faces, Choice{box.Pixels(), photo.JPEG(crops.Cut(picture, box))})
				result.Width, result.Height = picture.Width, picture.Height
			}
			return err
		})
		if ctx.Err() != nil {
			return out, ctx.Err()
		}
		e.Name, e.Force = p.Name, p.Force
		s.conclude(ctx, &result, e, err)
		out.Results = append(out.Results, result)
	}
	return out, nil
}

// conclude enrols e, unless err kept it from being made, and fills in the result.
func (s *Service) conclude(ctx context.Context, result *Enrolled, e gallery.Enrolment, err error) {
	var enrolled gallery.Enrolled
	if err == nil {
		enrolled, err = s.enrol(ctx, e)
	}
	if err == nil {
		result.Outcome, result.Person, result.Added, result.Warning = Added, &enrolled.Person, enrolled.Added, enrolled.Warning
		if len(enrolled.Added) == 0 {
			result.Outcome = Already
		}
		return
	}
	result.Outcome, result.Message, result.Reason = Refused, err.Error(), reasonOf(err)
	if len(result.Faces) > 0 {
		result.Outcome = Several
	} else if errors.As(err, new(gallery.Doubt)) {
		result.Outcome = Doubt
	}
}

// reasonOf is the fixed word for why a picture gave no usable face, if that is the error.
func reasonOf(err error) face.Reason {
	switch flaw, isFlaw := errors.AsType[*face.Flaw](err); {
	case isFlaw:
		return flaw.Reason
	case errors.Is(err, inference.ErrNoFace):
		return NoFace
	case errors.As(err, new(inference.SeveralFaces)):
		return face.Reason(Several)
	}
	return ""
}

func (s *Service) identify(ctx context.Context, files []File) (out Faces, err error) {
	if len(files) != 1 {
		return out, refusal.Invalid.Errorf("send one file")
	}
	err = s.Photos.Look(ctx, files[0].Content, func(engine *inference.Engine, picture face.Image) (err error) {
		out.Faces, err = watch.Identify(engine, picture, float32(s.Config.Recognition.MinFace),
			func(probe face.Sample) (gallery.Result, error) { return s.search(ctx, probe) })
		return err
	})
	return out, err
}

func (s *Service) verify(ctx context.Context, files []File) (Verdict, error) {
	var samples [2]face.Sample
	if len(files) != len(samples) {
		return Verdict{}, refusal.Invalid.Errorf("send two files")
	}
	for i, file := range files {
		err := s.Photos.Look(ctx, file.Content, func(engine *inference.Engine, picture face.Image) error {
			view, err := engine.Portrait(picture, 0, inference.MatchLimits(float32(s.Config.Recognition.MinFace)))
			if reasonOf(err) != "" {
				return refusal.Invalid.Mark(err)
			} else if err == nil {
				samples[i] = view.Sample
			}
			return err
		})
		if err != nil {
			return Verdict{}, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	r := match.Verify(s.Gallery.Level, samples[0], samples[1])
	return Verdict{r.Accepted(), face.Rounded(r.Score)}, nil
}
