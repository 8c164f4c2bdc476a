package api

import (
	"cmp"
	"context"
	"time"

	"lintel/agent/auth"
	"lintel/agent/enrol"
	"lintel/agent/gallery"
	"lintel/face"
	"lintel/inference"
)

const (
	viewsNeeded = 8
	maxSitting  = 30 * time.Second
)

// EnrolFromCamera enrols whoever stands before a camera. It needs a daemon.
var EnrolFromCamera = operation("enrol-from-camera", auth.Operator, (*Service).enrolFromCamera)

// Sitting says whom to enrol, and where they stand.
type Sitting struct {
	Camera string `json:"-"`
	Name   string `json:"name"`
	Force  bool   `json:"force"`
	// Guide is told of each frame. Its error ends the sitting.
	Guide func(Guidance) error `json:"-"`
}

// Guidance is how far a sitting has come, and what the person should do.
type Guidance struct {
	Views  int         `json:"views"`
	Needed int         `json:"needed"`
	Reason face.Reason `json:"reason,omitempty"`
	Advice string      `json:"advice,omitempty"`
	// Result is set at the end.
	Result *Enrolled `json:"result,omitempty"`
}

func (s *Service) enrolFromCamera(ctx context.Context, sitting Sitting) (Guidance, error) {
	if _, err := gallery.CleanName(sitting.Name); err != nil {
		return Guidance{}, err
	}
	var c enrol.Collector
	pace := time.NewTicker(enrol.SampleEvery)
	defer pace.Stop()
	for start := time.Now(); c.Views() < viewsNeeded && time.Since(start) < maxSitting; <-pace.C {
		frame, err := s.Daemon.Frame(ctx, sitting.Camera)
		if err != nil {
			return Guidance{}, err
		}
		var reason face.Reason
		err = s.Photos.Do(ctx, func(engine *inference.Engine) error {
			advice, err := c.Add(engine, frame.Image)
			// A passer-by is no reason to give up.
			if reason = reasonOf(cmp.Or(err, advice)); reason != "" {
				return nil
			}
			return err
		})
		if err == nil {
			err = sitting.Guide(Guidance{Views: c.Views(), Needed: viewsNeeded, Reason: reason, Advice: advice(reason)})
		}
		if err != nil {
			return Guidance{}, err
		}
	}
	if err := ctx.Err(); err != nil {
		return Guidance{}, err
	}
	e, err := c.Enrolment()
	if err == nil && c.Views() < viewsNeeded {
		// A few views in all that time are likely of someone who walked past.
		err = &face.Flaw{Reason: face.TooBrief, Advice: "the face was not seen well for long enough; stand still before the camera, and try again"}
	}
	e.Name, e.Force = sitting.Name, sitting.Force
	end := Guidance{Views: c.Views(), Needed: viewsNeeded, Result: &Enrolled{}}
	s.conclude(ctx, end.Result, e, err)
	return end, nil
}

func advice(reason face.Reason) string {
	return cmp.Or(map[face.Reason]string{
		"":                   "Good. Turn your head a little",
		NoFace:               "Stand in front of the camera",
		face.Reason(Several): "One person at a time",
		face.TooSmall:        "Come closer",
		face.CutOff:          "Move to the middle",
		face.Turned:          "Face the camera",
		face.TooDark:         "Find more light",
		face.TooBright:       "Move out of the bright light",
		face.Blurred:         "Hold still",
	}[reason], "Uncover your face")
}
