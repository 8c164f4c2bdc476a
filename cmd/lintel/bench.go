package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"lintel/firmware/board"
	"lintel/inference"
	"lintel/inference/delegate"
	"lintel/inference/models"
	"lintel/inference/stages"
)

// benchResult says nothing of the site or its people, so that it can be sent in.
type benchResult struct {
	Version   string               `json:"version"`
	Runtime   string               `json:"litert"`
	Board     board.Info           `json:"board"`
	Processor string               `json:"processor"`
	Arch      string               `json:"arch"`
	Cores     int                  `json:"cores"`
	MinFace   int                  `json:"min_face"`
	Stages    []stages.Stage       `json:"stages"`
	Networks  []delegate.Placement `json:"networks"`
	Tuning    *delegate.Tuning     `json:"tuning,omitempty"`
}

func (a *app) benchCommand() *cobra.Command {
	var again bool
	c := &cobra.Command{
		Use:   "bench",
		Short: "Time each stage of recognition on this board",
		Long: `Time each stage of recognition on this board, and print tables that you can send
in: they say nothing of your site or its people. Stop the daemon first, for true times.`,
		Args: needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.bench(ctx, again) }),
	}
	c.Flags().BoolVar(&again, "retune", false, "under delegate: auto, time every way to run the networks again, and choose anew")
	return c
}

func (a *app) bench(ctx context.Context, again bool) error {
	library, err := a.library(ctx, a.config.Threads)
	if err != nil {
		return err
	}
	r := benchResult{
		Version: release, Runtime: models.RuntimeVersion, Processor: delegate.Processor(), Arch: runtime.GOARCH, Cores: runtime.NumCPU(),
		MinFace: a.config.Recognition.MinFace,
	}
	if r.Tuning, err = a.tune(ctx, library, again); err != nil {
		return err
	}
	runner := a.runner(ctx, library)
	engine := inference.NewEngine(ctx, library, inference.Options{Detector: a.config.Recognition.Detector, Runner: runner})
	defer engine.Close()
	if r.Stages, err = stages.Time(ctx, engine, float32(r.MinFace)); err != nil {
		return err
	}
	r.Networks, r.Board = runner.Placements(), board.Read(os.DirFS("/sys"))
	a.out.result(r, "%s", r.describe())
	return nil
}

// describe writes Markdown, which reads well both on a terminal and in a bug report.
func (r benchResult) describe() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("%s: %s, %s, %s", cmp.Or(r.Board.Model, "Unnamed board"), r.Processor, count(r.Cores, "core"), r.Arch)
	if r.Board.Celsius > 0 {
		line("%.0f °C after the run", r.Board.Celsius)
	}
	line("Lintel %s, LiteRT %s", r.Version, r.Runtime)
	line("One face in %dx%d, min_face %d, %d people enrolled", stages.FrameWidth, stages.FrameHeight, r.MinFace, stages.People)

	line("\n| Stage          | Median ms | Fastest ms |\n|----------------|----------:|-----------:|")
	for _, s := range r.Stages {
		line("| %-14s | %9.2f | %10.2f |", s.Name, s.Median, s.Fastest)
	}
	line("\n| Network                | Runs on\n|------------------------|--------")
	for _, p := range r.Networks {
		if p.Width != 0 {
			line("| %-22s | %s", p.Shape, plain(p.Way()))
		}
	}
	if r.Tuning != nil {
		line("\n| Network                | Way tried               |      ms | Outcome\n|------------------------|-------------------------|--------:|--------")
		for _, t := range r.Tuning.Timings {
			took, outcome := fmt.Sprintf("%.2f", t.Milliseconds), plain(t.Dropped)
			if t.Milliseconds == 0 {
				took = ""
			}
			if t.Chosen {
				outcome = "chosen"
			}
			line("%s", strings.TrimSpace(fmt.Sprintf("| %-22s | %-23s | %7s | %s", t.Shape, t.Way(), took, outcome)))
		}
		for _, absent := range r.Tuning.Absent {
			line("\nNot tried, %s", plain(absent))
		}
	}
	return strings.TrimSpace(text.String())
}
