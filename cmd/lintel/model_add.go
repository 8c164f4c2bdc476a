package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/agent/enrol"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/convert"
	"lintel/inference/models"
	"lintel/inference/models/fit"
)

// inputFlags are the conventions that a user's embedder was trained with.
type inputFlags struct {
	bgr  bool
	mean []float32
	std  float32
	side int
}

func (f inputFlags) input() (convert.Input, error) {
	input := convert.Input{RGB: !f.bgr, Scale: 1 / f.std}
	outside := func(mean float32) bool { return !(mean >= 0 && mean <= 255) }
	switch {
	case len(f.mean) != 1 && len(f.mean) != 3 || slices.ContainsFunc(f.mean, outside):
		return input, errors.New("--mean takes one number from 0 to 255, or three")
	case !(f.std >= 0.001 && f.std <= 1000):
		return input, errors.New("--std must lie between 0.001 and 1000")
	case f.side != 0 && (f.side < 32 || f.side > 512):
		return input, errors.New("--size must lie between 32 and 512")
	}
	copy(input.Mean[:], slices.Repeat(f.mean, 3))
	if input.RGB {
		slices.Reverse(input.Mean[:])
	}
	return input, nil
}

func (a *app) addModelCommand() *cobra.Command {
	var flags inputFlags
	var folder string
	c := &cobra.Command{
		Use:   "add NAME FILE --faces DIR",
		Short: "Add your own ONNX or TFLite embedder",
		Long: fmt.Sprintf(`Add an embedder from an ONNX or TFLite file, quantise it, and set its thresholds.
DIR holds a folder of photos for each of at least %d people, %d of them with two
photos or more. The fewer the people, the stricter the thresholds are made.

The network is given (pixel - mean) / std, of a face aligned as for ArcFace.
To use it, set recognition.embedder to NAME.`, fit.MinPeople, fit.MinRepeats),
		Example: `  lintel model add distilled distilled.onnx --faces people/
  lintel model add tiny tiny.tflite --faces people/ --bgr --mean 0 --std 255`,
		Args: needs(2, 2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			input, err := flags.input()
			if err != nil {
				return usageError{err}
			}
			candidate, err := a.shelf().Examine(models.ID(args[0]), args[1], input, flags.side)
			if err != nil {
				return err
			}
			return a.addModel(ctx, candidate, folder)
		}),
	}
	c.Flags().StringVar(&folder, "faces", "", "set the thresholds from this `folder`, which holds a folder for each person")
	c.Flags().BoolVar(&flags.bgr, "bgr", false, "the network takes blue first, not red")
	c.Flags().Float32SliceVar(&flags.mean, "mean", []float32{127.5}, "subtract this from each pixel: one `number`, or three in the network's order")
	c.Flags().Float32Var(&flags.std, "std", 127.5, "then divide by this `number`")
	c.Flags().IntVar(&flags.side, "size", 0, "the input's side in `pixels` (default: the file's, or else 112)")
	_ = c.MarkFlagRequired("faces")
	_ = c.MarkFlagDirname("faces")
	return c
}

func (a *app) addModel(ctx context.Context, candidate *models.Candidate, folder string) error {
	a.useDefaultEmbedder()
	faces, err := a.alignedFaces(ctx, folder)
	if err != nil {
		return err
	}
	library, err := a.library(ctx, max(1, a.config.Threads))
	if err != nil {
		return err
	}
	added, err := library.Add(ctx, candidate, faces, a.out.progress("comparing", len(faces)))
	if errors.Is(err, fit.ErrBlind) {
		return fmt.Errorf("%w; check --bgr, --mean and --std", err)
	} else if err != nil {
		return err
	}
	a.journalModel(ctx, api.ModelAdded, added.Name)
	a.out.result(added, `Added %s, with thresholds from %d faces of %d people.
It recognises %.1f%% of their same-person pairs, where mbf recognises %.1f%%.
To use it, set recognition.embedder to %[1]s.`, added.Name, added.Faces, added.People, 100*added.Recall, 100*added.ReferenceRecall)
	if added.Form == models.Float {
		a.out.note("warning: it will run in float, as int8 moves its embeddings by up to %.3f (1 - cosine)", added.QuantisationError)
	}
	return nil
}

// alignedFaces finds the usable faces in a sample of a folder's photos.
func (a *app) alignedFaces(ctx context.Context, folder string) (faces []models.Face, err error) {
	items, err := enrol.Folder(folder)
	if err != nil {
		return nil, err
	}
	items = sampleItems(items)
	engines, err := a.engines(ctx, len(items))
	if err != nil {
		return nil, err
	}
	step := a.out.progress("photos", len(items))
	err = inference.Map(ctx, engines, items,
		func(engine *inference.Engine, item enrol.Item) (face.Image, error) {
			if picture, err := photo.Read(item.Path); err == nil {
				if view, err := engine.Portrait(picture, 0, inference.MatchLimits(float32(a.config.Recognition.MinFace))); err == nil {
					return view.Crop, ctx.Err()
				}
			}
			return face.Image{}, ctx.Err()
		},
		func(item enrol.Item, crop face.Image) error {
			if step(); crop.Pix != nil {
				faces = append(faces, models.Face{Person: item.Name, Crop: crop})
			}
			return nil
		})
	if skipped := len(items) - len(faces); err == nil && skipped > 0 {
		a.out.note("left out %s without exactly one usable face", count(skipped, "file"))
	}
	return faces, err
}

// sampleItems keeps a few files of each person, and then evenly spaced people,
// since the work grows with the square of the faces.
func sampleItems(items []enrol.Item) (kept []enrol.Item) {
	const perPerson, most = 3, 1500
	var few []enrol.Item
	files, order := map[string]int{}, map[string]int{}
	for _, item := range items {
		if files[item.Name]++; files[item.Name] <= perPerson {
			few, order[item.Name] = append(few, item), len(files)
		}
	}
	every := int(math.Ceil(float64(len(few)) / most))
	return slices.DeleteFunc(few, func(item enrol.Item) bool { return order[item.Name]%every != 0 })
}
