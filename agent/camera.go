package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lintel/agent/api"
	"lintel/agent/cameras"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/agent/preview"
	"lintel/agent/watch"
	"lintel/capture"
	"lintel/capture/pages"
	"lintel/face"
)

// silence is how long a camera may give no frame before the faces that were in
// view count as gone.
const silence = 2 * time.Second

// overload is a wait for an engine at which looks come too seldom to follow a face.
const overload = 200 * time.Millisecond

// By the end of the first frame, the daemon has started and the networks are loaded.
var shedOnce = sync.OnceFunc(pages.Shed)

// camera carries one source's frames to the journal, as events.
type camera struct {
	// Camera is as it started. Only its name and source are read.
	cameras.Camera
	daemon *Daemon
	frames *capture.Camera
	feed   *preview.Feed
	// wanted is how to watch, which may change while the frames go on.
	wanted  atomic.Pointer[watch.Settings]
	watcher *watch.Watcher
	// frame is the one in hand.
	frame face.Frame
	// overloads is how many of the daemon's it has answered.
	overloads int64
}

func (d *Daemon) newCamera(settings cameras.Camera) *camera {
	c := &camera{Camera: settings, daemon: d}
	c.frames = capture.NewCamera(settings.Source(), capture.Options{Log: d.Log.With("camera", c.Name), OnHealth: d.health.Reporter(c.part())})
	c.feed = d.preview.Attach(c.Name, c.frames)
	c.want(settings)
	c.watcher = watch.New(watch.Options{
		Settings: *c.wanted.Load(), Tracks: &d.tracks, Refresh: c.refresh,
		Search: func(probe face.Sample) (gallery.Result, error) { return d.Service.Gallery.Search(probe), nil },
		Door:   func() watch.Door { return d.doors.Facing(c.Name) },
		Show: func(scene watch.Scene) {
			d.metrics.Examined(c.Name, scene.Time)
			c.feed.Show(scene)
			if len(scene.Faces) > 0 {
				d.bridge.SawFace(c.Name)
			}
		},
	})
	return c
}

func (c *camera) part() health.Part { return health.Part{Name: "camera", Camera: c.Name} }

func (c *camera) want(settings cameras.Camera) {
	c.wanted.Store(new(c.daemon.Config.Watching(settings.Camera)))
}

func (c *camera) Run(ctx context.Context) error {
	defer c.feed.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.frames.Run(ctx) })
	group.Go(func() error {
		loop := c.daemon.watchdog.Watch("camera " + c.Name)
		defer loop.Ended()
		for ; ctx.Err() == nil; loop.Turn() {
			if err := c.step(ctx); err != nil {
				return fmt.Errorf("camera %s: %w", c.Name, err)
			}
		}
		return nil
	})
	err := group.Wait()
	_, _ = c.frames.Next(ctx) // frees the last frame
	return err
}

func (c *camera) step(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	frame, err := c.frames.Next(waiting)
	switch {
	case err != nil && (waiting.Err() != nil || errors.Is(err, capture.ErrStopped)):
		for _, e := range c.watcher.Flush(time.Now()) {
			c.publish(e)
		}
		return nil
	case err != nil:
		return err
	}
	c.watcher.Settings = *c.wanted.Load()
	c.frame = frame
	events, err := c.watcher.Step(c.daemon.Engines, frame)
	c.daemon.Service.Crops.Publish(events, c.frame, c.publish)
	shedOnce()
	return err
}

// refresh keeps a wait for the engine from adding to the delay.
func (c *camera) refresh(waited time.Duration) face.Frame {
	if waited > overload {
		c.daemon.overloads.Add(1)
	}
	// All decoders give way together, or they would not share fairly.
	if count := c.daemon.overloads.Load(); count != c.overloads {
		c.overloads = count
		c.frames.GiveWay()
	}
	if newer, ok := c.frames.Newer(); ok {
		c.frame = newer
	}
	return c.frame
}

func (c *camera) publish(e event.Event) {
	c.daemon.Service.Journal.Append(e)
	c.daemon.metrics.Count(e)
}

func (c *camera) status(faults []health.Fault) api.CameraStatus {
	s := c.frames.Stats()
	status := api.CameraStatus{Name: c.Name, Source: c.Source().String(), Flow: api.Flow{
		State: api.Starting, Width: s.Width, Height: s.Height, Frames: s.Frames, Dropped: s.Dropped, Restarts: s.Restarts, Hardware: s.Hardware,
	}}
	if s.Frames > 0 {
		status.State = api.Live
	}
	for _, f := range faults {
		if f.Part == c.part() {
			status.State, status.Fault = api.Faulty, f.Reason
		}
	}
	return status
}
