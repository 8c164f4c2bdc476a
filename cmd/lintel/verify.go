package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/agent/enrol"
	"lintel/agent/gallery"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
)

type verifyResult struct {
	Same  bool    `json:"same"`
	Score float32 `json:"score"`
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify A B",
		Short: "Say whether two photos show the same person",
		Args:  needs(2, 2),
		RunE:  a.action(a.verify),
	}
}

func (a *app) verify(ctx context.Context, files []string) error {
	engines, err := a.engines(ctx, 1)
	if err != nil {
		return err
	}
	var samples []face.Sample
	err = eachFile(ctx, a, engines, files, func(file string) string { return file },
		func(engine *inference.Engine, file string) (gallery.View, error) {
			picture, err := photo.Read(file)
			if err != nil {
				return gallery.View{}, err
			}
			return enrol.Portrait(engine, picture, inference.MatchLimits(float32(a.config.Recognition.MinFace)))
		},
		func(_ string, view gallery.View) error {
			samples = append(samples, view.Sample)
			return nil
		})
	if err != nil {
		return err
	}
	score := samples[0].Embedding.Cosine(samples[1].Embedding)
	result, answer := verifyResult{score >= gallery.Threshold, face.Rounded(score)}, "not the same person"
	if result.Same {
		answer = "the same person"
	}
	a.out.result(result, "%s (score %.2f)", answer, score)
	return nil
}
