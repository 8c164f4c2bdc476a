package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/agent/watch"
	"lintel/capture"
	"lintel/face"
	"lintel/inference"
)

// silence is how long a camera may give no frame before the faces that were in
// view count as gone.
const silence = 2 * time.Second

// camera carries one source's frames to the journal, as events.
type camera struct {
	config.Camera
	frames  *capture.Camera
	watcher *watch.Watcher
	engines *inference.Pool
	publish func(event.Event)
}

func (d *Daemon) newCamera(settings config.Camera) *camera {
	return &camera{
		Camera: settings,
		frames: capture.NewCamera(settings.Source(), capture.Options{
			Log:      d.Log.With("camera", settings.Name),
			OnHealth: d.health.Reporter(health.Part{Name: "camera", Camera: settings.Name}),
		}),
		watcher: watch.New(watch.Options{
			Settings: d.Config.Watching(settings), Tracks: &d.tracks,
			Search: func(probe face.Sample) (gallery.Result, error) { return d.Service.Gallery.Search(probe), nil },
		}),
		engines: d.Engines,
		publish: d.Service.Journal.Append,
	}
}

func (c *camera) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.frames.Run(ctx) })
	group.Go(func() error {
		for ctx.Err() == nil {
			events, err := c.step(ctx)
			for _, e := range events {
				c.publish(e)
			}
			if err != nil {
				return fmt.Errorf("camera %s: %w", c.Name, err)
			}
		}
		return nil
	})
	return group.Wait()
}

func (c *camera) step(ctx context.Context) ([]event.Event, error) {
	waiting, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	frame, err := c.frames.Next(waiting)
	switch {
	case err == nil:
		return c.watcher.Step(c.engines, frame)
	case waiting.Err() != nil || errors.Is(err, capture.ErrStopped):
		return c.watcher.Flush(time.Now()), nil
	}
	return nil, err
}

func (c *camera) status() api.CameraStatus {
	s := c.frames.Stats()
	return api.CameraStatus{
		Name: c.Name, Source: c.Source().String(), Width: s.Width, Height: s.Height,
		Frames: s.Frames, Dropped: s.Dropped, Restarts: s.Restarts,
	}
}
