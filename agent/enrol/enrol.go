// Package enrol takes from people's photos and clips the views that are worth keeping.
package enrol

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"lintel/agent/gallery"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
)

// File reads a photo or a clip. The caller names the enrolment.
func File(ctx context.Context, engine *inference.Engine, path string, pick int) (gallery.Enrolment, error) {
	picture, err := photo.Read(path)
	switch {
	case errors.Is(err, photo.ErrNotPhoto):
		return fromClip(ctx, engine, path, pick)
	case err != nil:
		return gallery.Enrolment{}, err
	}
	defer photo.Recycle(picture)
	return Photo(engine, picture, pick)
}

// Photo takes the face from a picture. For pick, see Engine.Portrait.
func Photo(engine *inference.Engine, picture face.Image, pick int) (gallery.Enrolment, error) {
	view, err := engine.Portrait(picture, pick, inference.EnrolLimits())
	if err != nil {
		return gallery.Enrolment{}, err
	}
	return enrolment(picture, pick, []*inference.View{view}), nil
}

// enrolment digests the picture and which face was taken, and not the crop,
// which may differ a little with the settings or the board.
func enrolment(source face.Image, pick int, views []*inference.View) gallery.Enrolment {
	digest := sha256.Sum256(source.Pix)
	e := gallery.Enrolment{Source: fmt.Sprintf("%x/%d", digest[:16], max(1, pick))}
	for _, v := range views {
		e.Views = append(e.Views, gallery.View{Sample: v.Sample, Crop: v.Crop})
	}
	return e
}
