package enrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"lintel/agent/gallery"
	"lintel/capture"
	"lintel/face"
	"lintel/inference"
)

const (
	maxClip     = time.Minute
	sampleEvery = 200 * time.Millisecond
	// A clip gives at most viewsPerClip templates, each less like the others than nearCopy.
	viewsPerClip = 3
	nearCopy     = 0.9
	// A view less like the clip's best than this is of somebody else.
	samePerson = 0.3
)

func fromClip(ctx context.Context, engine *inference.Engine, path string) ([]gallery.View, error) {
	var start, next time.Time
	clip, err := capture.OpenClip(ctx, path, start, capture.Options{})
	if err != nil {
		return nil, err
	}
	defer clip.Close()

	var views []gallery.View
	refusal := inference.ErrNoFace
	for {
		frame, err := clip.Next()
		switch {
		case errors.Is(err, io.EOF) && len(views) == 0:
			return nil, refusal
		case errors.Is(err, io.EOF):
			return choose(views)
		case err != nil:
			return nil, err
		case frame.Time.Sub(start) > maxClip:
			return nil, fmt.Errorf("the clip is longer than %.0f seconds; a few are enough", maxClip.Seconds())
		case frame.Time.Before(next):
			continue
		}
		next = frame.Time.Add(sampleEvery)
		var flaw *face.Flaw
		switch view, err := Portrait(engine, frame.Image, inference.EnrolLimits()); {
		case err == nil:
			views = append(views, view)
		case errors.As(err, &flaw):
			refusal = flaw
		case !errors.Is(err, inference.ErrNoFace):
			return nil, fmt.Errorf("at %.1f s %w", frame.Time.Sub(start).Seconds(), err)
		}
	}
}

// choose keeps the best views that differ from each other.
func choose(views []gallery.View) ([]gallery.View, error) {
	slices.SortStableFunc(views, func(a, b gallery.View) int { return cmp.Compare(b.Traits.Quality, a.Traits.Quality) })
	var chosen []gallery.View
	for _, v := range views {
		if v.Embedding.Cosine(views[0].Embedding) < samePerson {
			return nil, errors.New("the clip shows more than one person; trim it to one")
		}
		isCopy := slices.ContainsFunc(chosen, func(c gallery.View) bool { return c.Embedding.Cosine(v.Embedding) > nearCopy })
		if len(chosen) < viewsPerClip && !isCopy {
			chosen = append(chosen, v)
		}
	}
	return chosen, nil
}
