package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/models"
)

func (a *app) calibrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "calibrate PHOTO...",
		Short: "Print new int8 calibration ranges (for Lintel's developers)",
		Args:  needs(1, math.MaxInt),
		RunE:  a.action(a.calibrate),
	}
}

// calibrate records what the pipeline feeds each network, and measures on that.
func (a *app) calibrate(ctx context.Context, files []string) error {
	a.useDefaultEmbedder()
	a.config.Recognition.Precision = models.Float
	library, err := a.library(ctx, 1)
	if err != nil {
		return err
	}
	engine := inference.NewEngine(ctx, library, inference.Options{})
	defer engine.Close()
	inputs := map[models.ID][]face.Image{}
	engine.Tap = func(id models.ID, input face.Image) {
		input.Pix = slices.Clone(input.Pix)
		inputs[id] = append(inputs[id], input)
	}
	step := a.out.progress("pictures", len(files))
	for _, file := range files {
		if err := exercise(engine, file); err != nil {
			return fmt.Errorf("%s: %w", plain(file), err)
		}
		step()
	}
	inputs[models.MFN] = inputs[models.MBF]
	ranges, err := library.Calibrate(ctx, inputs)
	if err == nil {
		_, err = os.Stdout.Write(ranges)
	}
	return err
}

func exercise(engine *inference.Engine, file string) error {
	picture, err := photo.Read(file)
	if err != nil {
		return err
	}
	still, err := engine.Survey(picture)
	if err != nil || len(still.Views) == 0 {
		return err
	}
	_, err = engine.Live(still.Picture, still.Views[0])
	return err
}
