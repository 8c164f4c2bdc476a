package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"lintel/agent/enrol"
	"lintel/inference/eval"
	"lintel/inference/eval/report"
)

// evaluation is what a protocol measured.
type evaluation interface {
	Summary() []report.Group
	Page() report.Page
}

func (a *app) evalCommand() *cobra.Command {
	var cast eval.Cast
	pairs := a.protocol("pairs", "Measure verification on DIR/pairs.txt, in LFW's style",
		func(ctx context.Context, r eval.Runner, dir string) (evaluation, error) {
			return r.Pairs(ctx, dir, cast.Duplicates)
		})
	identify := a.protocol("identify", "Measure who is named, with a folder in DIR for each person",
		func(ctx context.Context, r eval.Runner, dir string) (evaluation, error) {
			photos, err := labelledPhotos(dir)
			if err != nil {
				return nil, err
			}
			return r.Identify(ctx, photos, cast)
		})
	identify.Flags().IntVar(&cast.Enrol, "enrol", 0, "enrol this many `people` from their first photo (default: half of those with two or more)")
	identify.Flags().IntVar(&cast.Seed, "seed", 0, "another `number` enrols other people")
	identify.PreRunE = func(c *cobra.Command, _ []string) error {
		if c.Flags().Changed("enrol") && cast.Enrol < 1 {
			return errors.New("--enrol must be 1 or more")
		}
		return nil
	}
	for _, c := range []*cobra.Command{pairs, identify} {
		c.Flags().StringVar(&cast.Duplicates, "duplicates", "", "each line of this `file` lists the folders that hold one person, with commas between")
	}
	return parent("eval", "Measure accuracy on labelled pictures", pairs, identify,
		a.protocol("detect", "Measure detection on DIR/images, with boxes in WIDER FACE's style",
			func(ctx context.Context, r eval.Runner, dir string) (evaluation, error) { return r.Detect(ctx, dir) }),
		a.protocol("landmarks", "Measure landmarks on DIR's pictures, with a .pts file beside each",
			func(ctx context.Context, r eval.Runner, dir string) (evaluation, error) { return r.Landmarks(ctx, dir) }),
		a.protocol("liveness", "Measure liveness on DIR/live, with DIR's other folders as attacks",
			func(ctx context.Context, r eval.Runner, dir string) (evaluation, error) {
				photos, err := labelledPhotos(dir)
				if err != nil {
					return nil, err
				}
				return r.Liveness(ctx, photos)
			}))
}

func (a *app) protocol(name, short string, measure func(context.Context, eval.Runner, string) (evaluation, error)) *cobra.Command {
	c := &cobra.Command{Use: name + " DIR", Short: short, Args: needs(1, 1)}
	file := c.Flags().String("report", "", "write the curves and the worst errors, with their faces, to this HTML `file`")
	c.RunE = a.action(func(ctx context.Context, args []string) (err error) {
		// Opened first, so that a wrong path does not cost the whole run.
		var pending *renameio.PendingFile
		if *file != "" {
			if pending, err = renameio.NewPendingFile(*file, renameio.WithTempDir(filepath.Dir(*file))); err != nil {
				return fmt.Errorf("cannot write the report to %s: %w", *file, err)
			}
			a.closers = append(a.closers, pending.Cleanup)
		}
		engines, err := a.engines(ctx, math.MaxInt)
		if err != nil {
			return err
		}
		settings := a.config.Recognition
		result, err := measure(ctx, eval.Runner{Engines: engines, Level: settings.Security, MinFace: float32(settings.MinFace), Progress: a.out.progress}, args[0])
		if err != nil {
			return err
		}
		a.out.result(result, "%s", summarise(result))
		if pending == nil {
			return nil
		}
		page := result.Page()
		page.Subtitle = fmt.Sprintf("%s · %s · Lintel %s, %s", args[0], time.Now().Format(time.DateOnly), release, cmp.Or(settings.Precision, "auto"))
		if err := page.Write(pending); err != nil {
			return err
		}
		return pending.CloseAtomicallyReplace()
	})
	return c
}

// labelledPhotos reads a folder as `enroll --dir` does.
func labelledPhotos(dir string) (photos []eval.Photo, err error) {
	items, err := enrol.Folder(dir)
	for _, item := range items {
		photos = append(photos, eval.Photo{Label: item.Name, File: item.Path})
	}
	return photos, err
}

func summarise(result evaluation) string {
	var lines []string
	for _, group := range result.Summary() {
		lines = append(lines, "", group.Title)
		for _, f := range group.Figures {
			lines = append(lines, strings.TrimRight(fmt.Sprintf("  %-20s %8s  %s", plain(f.Name), f.Value, f.Note), " "))
		}
	}
	if identified, ok := result.(*eval.IdentifyReport); ok && len(identified.WrongNames) > 0 {
		lines = append(lines, "", "Wrong names; where two folders hold one person, list them in a file for --duplicates")
		for _, w := range identified.WrongNames {
			lines = append(lines, fmt.Sprintf("  %s named as %s (score %.2f)", plain(w.File), plain(w.NamedAs), w.Score))
		}
	}
	return strings.Join(lines[1:], "\n")
}
