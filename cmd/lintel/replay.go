package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"lintel/agent/config"
	"lintel/agent/event"
	"lintel/agent/watch"
	"lintel/capture"
)

func (a *app) replayCommand() *cobra.Command {
	var camera string
	c := &cobra.Command{
		Use:   "replay CLIP",
		Short: "Print the events that a clip would cause",
		Long: `Print the events that a clip would cause, as fast as it can be read. No frame is
dropped, and time is the clip's own. It touches no door, broker or journal.`,
		Args: needs(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			settings, err := a.replayCamera(camera)
			if err != nil {
				return err
			}
			return a.replay(ctx, args[0], settings)
		}),
	}
	c.Flags().StringVar(&camera, "as", "", "use the zone and other settings of the camera of this `name` in the configuration (default: its only one)")
	return c
}

func (a *app) replayCamera(name string) (config.Camera, error) {
	for _, c := range a.config.Cameras {
		if c.Name == name || name == "" && len(a.config.Cameras) == 1 {
			return c, nil
		}
	}
	if name != "" {
		return config.Camera{}, usageError{fmt.Errorf("the configuration has no camera named %q", name)}
	}
	return config.Camera{Name: "replay"}, nil
}

func (a *app) replay(ctx context.Context, file string, camera config.Camera) error {
	engines, err := a.engines(ctx, 1)
	if err != nil {
		return err
	}
	search, err := a.search(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	clip, err := capture.OpenTurnedClip(ctx, file, camera.Source().Turn, start, capture.Options{Log: a.log})
	if err != nil {
		return fmt.Errorf("%s: %w", plain(file), err)
	}
	defer clip.Close()

	watcher := watch.New(watch.Options{
		Settings: a.config.Watching(camera), Search: search, Tracks: new(atomic.Int64),
	})
	show := func(events []event.Event) {
		for _, e := range events {
			a.out.result(e, "%7.2f s  %s", e.Time.Sub(start).Seconds(), describeEvent(e))
		}
	}
	step, now := a.out.progress("frames", clip.Frames()), start
	for {
		frame, err := clip.Next()
		if err != nil {
			show(watcher.Flush(now))
			if errors.Is(err, io.EOF) {
				return nil
			}
			return fmt.Errorf("%s: %w", plain(file), err)
		}
		events, err := watcher.Step(engines, frame)
		if show(events); err != nil {
			return err
		}
		now = frame.Time
		step()
	}
}
