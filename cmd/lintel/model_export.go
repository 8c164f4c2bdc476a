package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"lintel/agent/api"
	"lintel/inference/delegate"
	"lintel/inference/models"
)

type exportedModel struct {
	File string `json:"file"`
	models.Shape
	Form models.Form `json:"form"`
}

func (a *app) exportModelsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export DIR [NETWORK-WIDTHxHEIGHT...]",
		Short: "Write the networks as full-int8 TFLite files, for a vendor's compiler",
		Long: `Write the networks as TFLite files of one size each: in full int8, but for those
that it would make too inaccurate. With none named, it writes each at its usual
size, and at the sizes that a running daemon's cameras need.
To use what a compiler makes of them, set delegate_models to its folder.`,
		Example: `  lintel model export models/
  lintel model export models/ mbf faceboxes-416x320`,
		Args: needs(1, math.MaxInt),
		RunE: a.action(func(ctx context.Context, args []string) error { return a.exportModels(ctx, args[0], args[1:]) }),
	}
}

func (a *app) exportModels(ctx context.Context, dir string, names []string) error {
	library, err := a.library(ctx, 1)
	if err != nil {
		return err
	}
	var shapes []models.Shape
	for _, name := range names {
		shape, err := library.ParseShape(name)
		if err != nil {
			return usageError{err}
		}
		shapes = append(shapes, shape)
	}
	if shapes == nil {
		shapes = a.shapesInUse(ctx, library)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, shape := range shapes {
		e := exportedModel{filepath.Join(dir, delegate.ExportName(shape)), shape, delegate.ExportForm(library, shape.ID)}
		model, err := library.Model(ctx, shape, e.Form)
		if err != nil {
			return err
		}
		if err := renameio.WriteFile(e.File, model, 0o644, renameio.WithTempDir(dir)); err != nil {
			return err
		}
		a.out.result(e, "%s (%s)", plain(e.File), e.Form)
	}
	return nil
}

func (a *app) shapesInUse(ctx context.Context, library *models.Library) (shapes []models.Shape) {
	for _, id := range library.Networks() {
		shapes = append(shapes, library.Usual(id))
	}
	var status api.Status
	if client, err := api.Dial(ctx, string(a.config.DataDir)); err == nil {
		defer client.Close()
		status, _ = api.GetStatus.Call(ctx, client, api.None{})
	}
	if status.Daemon == nil {
		a.out.note("no daemon answers, so the detectors are not written at your cameras' sizes")
		return shapes
	}
	for _, p := range status.Daemon.Networks {
		if p.Width != 0 && !slices.Contains(shapes, p.Shape) {
			shapes = append(shapes, p.Shape)
		}
	}
	return shapes
}
