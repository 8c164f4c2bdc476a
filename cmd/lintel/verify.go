package main

import (
	"context"

	"github.com/spf13/cobra"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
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
		func(engine *inference.Engine, file string) (*inference.View, error) {
			picture, err := photo.Read(file)
			if err != nil {
				return nil, err
			}
			return engine.Portrait(picture, 0, inference.MatchLimits(float32(a.config.Recognition.MinFace)))
		},
		func(_ string, view *inference.View) error {
			samples = append(samples, view.Sample)
			return nil
		})
	if err != nil {
		return err
	}
	r := match.Verify(a.config.Recognition.Security, samples[0], samples[1])
	result, answer := verifyResult{r.Accepted(), face.Rounded(r.Score)}, "not the same person"
	if result.Same {
		answer = "the same person"
	}
	a.out.result(result, "%s (score %.2f)", answer, r.Score)
	return nil
}
