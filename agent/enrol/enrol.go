// Package enrol takes from people's photos and clips the views that are worth keeping.
package enrol

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"lintel/agent/gallery"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
)

// File reads a photo or a clip of one person.
func File(ctx context.Context, engine *inference.Engine, name, path string) (gallery.Enrolment, error) {
	var views []gallery.View
	picture, err := photo.Read(path)
	switch {
	case err == nil:
		views, err = fromPhoto(engine, picture)
	case errors.Is(err, photo.ErrNotPhoto):
		views, err = fromClip(ctx, engine, path)
	}
	if err != nil {
		return gallery.Enrolment{}, err
	}
	digest := sha256.New()
	for _, v := range views {
		digest.Write(v.Crop.Pix)
	}
	return gallery.Enrolment{Name: name, Source: hex.EncodeToString(digest.Sum(nil)), Views: views}, nil
}

func fromPhoto(engine *inference.Engine, picture face.Image) ([]gallery.View, error) {
	view, err := Portrait(engine, picture, inference.EnrolLimits())
	return []gallery.View{view}, err
}

// Portrait returns the view of the one person whom a picture shows.
func Portrait(engine *inference.Engine, picture face.Image, limits inference.Limits) (gallery.View, error) {
	still, err := engine.Survey(picture)
	if err != nil {
		return gallery.View{}, err
	}
	view, err := inference.Subject(still.Views)
	if err != nil {
		return gallery.View{}, err
	}
	err = engine.Admit(view, limits)
	return gallery.View{Sample: view.Sample, Crop: view.Crop}, err
}
