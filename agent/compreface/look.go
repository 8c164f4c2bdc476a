package compreface

import (
	"bytes"
	"image"
	"math"

	"lintel/agent/api"
	"lintel/agent/gallery"
	"lintel/agent/refusal"
	"lintel/agent/watch"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
)

// maxPredictions bounds the subjects that are given for a face.
const maxPredictions = 100

type box struct {
	Probability float32 `json:"probability"`
	XMin        int     `json:"x_min"`
	YMin        int     `json:"y_min"`
	XMax        int     `json:"x_max"`
	YMax        int     `json:"y_max"`
}

// found is a face in an upload.
type found struct {
	Box  box `json:"box"`
	seen watch.Face
}

// usable reports whether the face was good enough to be compared.
func (f found) usable() bool {
	return f.seen.Person != nil || f.seen.Reason == face.Unknown || f.seen.Reason == face.Uncertain
}

type guess struct {
	Subject    string  `json:"subject"`
	Similarity float32 `json:"similarity"`
}

type recognised struct {
	found
	Subjects []guess `json:"subjects"`
}

type compared struct {
	found
	Subject    string  `json:"subject,omitempty"`
	Similarity float32 `json:"similarity"`
}

type verified struct {
	Source  found      `json:"source_image_face"`
	Matches []compared `json:"face_matches"`
}

type results[T any] struct {
	Result []T `json:"result"`
}

// find returns the faces of a picture that the request asks for, the largest first.
func (s server) find(r *request, content []byte) (faces []found, err error) {
	limit, least := r.params.Number("limit", 0, 0, math.MaxInt32), r.params.Share("det_prob_threshold")
	if r.params.Err != nil {
		return nil, r.params.Err
	}
	all, err := api.Identify.Do(r.Context(), s.Service, one(content))
	if err != nil {
		return nil, blameFile(err)
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	// A large photo was read smaller, and the client draws on its own.
	growth := max(1, float32(max(size.Width, size.Height))/photo.LongestSide)
	pixel := func(v float32) int { return int(max(0, v*growth+0.5)) }
	for _, f := range all.Faces {
		// The client's threshold suits another detector, and a name is better proof of a face.
		if d := f.Detection; (f.Person != nil || d.Confidence >= least) && (limit == 0 || len(faces) < limit) {
			faces = append(faces, found{box{face.Rounded(d.Confidence), pixel(d.Box.X), pixel(d.Box.Y), pixel(d.Box.X + d.Box.W), pixel(d.Box.Y + d.Box.H)}, f})
		}
	}
	if len(faces) == 0 {
		return nil, inference.ErrNoFace
	}
	return faces, nil
}

func (s server) detect(r *request) (out results[found], err error) {
	p, err := r.pictures()
	if err == nil {
		out.Result, err = s.find(r, p.File)
	}
	return out, err
}

// nearest lists up to count people whom a face is like.
func (s server) nearest(f found, count int) []gallery.Result {
	switch {
	case f.seen.Nearest.Owner == "":
		return nil
	case count == 1:
		return []gallery.Result{f.seen.Nearest}
	}
	return s.Gallery.Rank(f.seen.Sample, count)
}

func (s server) recognise(r *request) (out results[recognised], err error) {
	count := r.params.Number("prediction_count", 1, 1, math.MaxInt32)
	faces, err := s.detect(r)
	for _, f := range faces.Result {
		guesses := []guess{}
		for _, near := range s.nearest(f, min(count, maxPredictions)) {
			guesses = append(guesses, guess{near.Person.Name, similarity(near.Result)})
		}
		out.Result = append(out.Result, recognised{f, guesses})
	}
	return out, err
}

// verifyExample compares each face with the example's subject.
func (s server) verifyExample(r *request) (out results[compared], err error) {
	person, _, err := s.findExample(r)
	if err != nil {
		return out, err
	}
	faces, err := s.detect(r)
	for _, f := range faces.Result {
		out.Result = append(out.Result, compared{f, person.Name, similarity(resultOf(person.ID, s.nearest(f, maxPredictions)))})
	}
	return out, err
}

// resultOf is zero if that person is not among those ranked.
func resultOf(person string, ranked []gallery.Result) match.Result {
	for _, r := range ranked {
		if r.Person.ID == person {
			return r.Result
		}
	}
	return match.Result{}
}

// verify compares the source's largest face with each of the target's.
func (s server) verify(r *request) (out results[verified], err error) {
	p, err := r.pictures()
	if err != nil {
		return out, err
	}
	if len(p.Source) == 0 || len(p.Target) == 0 {
		return out, refusal.Invalid.Errorf("send both source_image and target_image")
	}
	sources, err := s.find(r, p.Source)
	if err != nil {
		return out, err
	}
	targets, err := s.find(r, p.Target)
	answer := verified{Source: sources[0]}
	for _, f := range targets {
		c := compared{found: f}
		if answer.Source.usable() && f.usable() {
			c.Similarity = similarity(match.Verify(s.Gallery.Level, answer.Source.seen.Sample, f.seen.Sample))
		}
		answer.Matches = append(answer.Matches, c)
	}
	return results[verified]{[]verified{answer}}, err
}
