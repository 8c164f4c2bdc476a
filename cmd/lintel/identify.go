package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"lintel/agent/watch"
	"lintel/capture/photo"
	"lintel/inference"
)

type identifyResult struct {
	File  string       `json:"file"`
	Faces []watch.Face `json:"faces"`
}

func (a *app) identifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "identify FILE...",
		Short: "Name the faces in photos",
		Long: `Name the faces in photos. Liveness is reported but withholds no name, so never
open a door on this answer: use the daemon's events.`,
		Args: needs(1, math.MaxInt),
		RunE: a.action(a.identify),
	}
}

func (a *app) identify(ctx context.Context, files []string) error {
	engines, err := a.engines(ctx, len(files))
	if err != nil {
		return err
	}
	search, err := a.search(ctx)
	if err != nil {
		return err
	}
	return eachFile(ctx, a, engines, files, func(file string) string { return file },
		func(engine *inference.Engine, file string) ([]watch.Face, error) {
			picture, err := photo.Read(file)
			if err != nil {
				return nil, err
			}
			defer photo.Recycle(picture)
			return watch.Identify(engine, picture, float32(a.config.Recognition.MinFace), search)
		},
		func(file string, faces []watch.Face) error {
			a.out.result(identifyResult{file, faces}, "%s: %s", plain(file), describeFaces(faces))
			return nil
		})
}

func describeFaces(faces []watch.Face) string {
	if len(faces) == 0 {
		return "no face"
	}
	texts := make([]string, len(faces))
	for i, f := range faces {
		texts[i] = string(f.Reason)
		if f.Person != nil {
			texts[i] = fmt.Sprintf("%s (score %.2f, live %.2f)", plain(f.Person.Name), f.Score, f.Live)
		}
		texts[i] += fmt.Sprintf(" at %d,%d", f.Box[0], f.Box[1])
	}
	return strings.Join(texts, "; ")
}
