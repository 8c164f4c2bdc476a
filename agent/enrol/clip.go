package enrol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"lintel/agent/gallery"
	"lintel/capture"
	"lintel/inference"
)

const maxClip = time.Minute

func fromClip(ctx context.Context, engine *inference.Engine, path string, pick int) (gallery.Enrolment, error) {
	var start, next time.Time
	clip, err := capture.OpenClip(ctx, path, start, capture.Options{})
	if err != nil {
		return gallery.Enrolment{}, err
	}
	defer clip.Close()

	c := Collector{Pick: pick}
	for {
		frame, err := clip.Next()
		switch {
		case errors.Is(err, io.EOF):
			return c.Enrolment()
		case err != nil:
			return gallery.Enrolment{}, err
		case frame.Time.Sub(start) > maxClip:
			return gallery.Enrolment{}, fmt.Errorf("the clip is longer than %.0f seconds; a few are enough", maxClip.Seconds())
		case frame.Time.Before(next):
			continue
		}
		next = frame.Time.Add(SampleEvery)
		if _, err := c.Add(engine, frame.Image); err != nil {
			return gallery.Enrolment{}, fmt.Errorf("at %.1f s: %w", frame.Time.Sub(start).Seconds(), err)
		}
	}
}
