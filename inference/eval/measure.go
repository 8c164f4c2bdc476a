// Package eval measures recognition: the protocols of public data sets, and
// their metrics. A picture in which no face is found stays in every total.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
)

// Runner runs the product's own pipeline over data sets.
type Runner struct {
	Engines *inference.Pool
	Level   match.Level
	// MinFace is the narrowest face that may be named.
	MinFace float32
	// Progress is told how many steps a stage has, and returns what to call after each.
	Progress func(stage string, steps int) (step func())
}

// Photo is a file with its label: a person's name, or a kind of attack.
type Photo struct{ Label, File string }

// survey finds the faces in each item's file and hands them to work, on all engines.
func survey[In, Out any](
	ctx context.Context, r Runner, stage string, items []In, file func(In) string,
	work func(*inference.Engine, In, inference.Still) (Out, error),
) ([]Out, error) {
	results, step := make([]Out, 0, len(items)), r.Progress(stage, len(items))
	err := inference.Map(ctx, r.Engines, items,
		func(engine *inference.Engine, item In) (out Out, err error) {
			picture, err := photo.Read(file(item))
			if err != nil {
				return out, fmt.Errorf("%s: %w", file(item), err)
			}
			still, err := engine.Survey(picture)
			if err != nil {
				return out, err
			}
			return work(engine, item, still)
		},
		func(_ In, out Out) error {
			results = append(results, out)
			step()
			return nil
		})
	return results, err
}

// central is the face that data sets label: the one nearest the centre. It is
// nil if there is none.
func central(still inference.Still) *inference.View {
	if len(still.Views) == 0 {
		return nil
	}
	centre := still.Picture.Bounds().Centre()
	return slices.MinFunc(still.Views, func(a, b *inference.View) int {
		return cmp.Compare(a.Box.Centre().Distance(centre), b.Box.Centre().Distance(centre))
	})
}

// noFace stands beside the reasons for which a face is refused.
const noFace face.Reason = "no_face"

// sighting is a picture's labelled face.
type sighting struct {
	Photo
	face.Sample
	box face.Box
	// flaw is why the product would not use the face. Only with noFace is there no sample.
	flaw face.Reason
}

func (s sighting) found() bool { return s.flaw != noFace }

func sight(engine *inference.Engine, p Photo, still inference.Still, limits inference.Limits) (sighting, error) {
	view := central(still)
	if view == nil {
		return sighting{Photo: p, flaw: noFace}, nil
	}
	if err := engine.Embed(view); err != nil {
		return sighting{}, err
	}
	s := sighting{Photo: p, Sample: view.Sample, box: still.PhotoBox(view)}
	err := engine.Admit(view, limits)
	if flaw, ok := errors.AsType[*face.Flaw](err); ok {
		s.flaw, err = flaw.Reason, nil
	}
	return s, err
}

func (r Runner) sightAll(ctx context.Context, stage string, photos []Photo, limits inference.Limits) ([]sighting, error) {
	return survey(ctx, r, stage, photos, Photo.file, func(engine *inference.Engine, p Photo, still inference.Still) (sighting, error) {
		return sight(engine, p, still, limits)
	})
}

func (p Photo) file() string { return p.File }

func pictures(photos []Photo) []Photo {
	return slices.DeleteFunc(slices.Clone(photos), func(p Photo) bool { return !isPicture(p.File) })
}

// labelScale takes a file's pixels, in which labels are given, to those of its
// picture, which is smaller if the file was large.
func labelScale(file string, picture face.Image) (float32, error) {
	long := max(picture.Width, picture.Height)
	if long < photo.LongestSide {
		return 1, nil
	}
	f, err := os.Open(file)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	size, _, err := image.DecodeConfig(f)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	return float32(long) / float32(max(size.Width, size.Height)), nil
}
