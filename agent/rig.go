package agent

import (
	"context"
	"slices"
	"sync/atomic"

	"lintel/agent/cameras"
	"lintel/agent/refusal"
	"lintel/face"
)

// rig runs the cameras, which come and go while the daemon runs.
type rig struct {
	daemon *Daemon
	// follow takes a channel, which is closed once the cameras agree with their list.
	follow  chan chan struct{}
	stopped chan struct{}
	running atomic.Pointer[[]rigged]
}

type rigged struct {
	*camera
	stop func()
}

func newRig(d *Daemon) *rig {
	r := &rig{daemon: d, follow: make(chan chan struct{}), stopped: make(chan struct{})}
	r.running.Store(new([]rigged))
	return r
}

func (r *rig) cameras() []rigged { return *r.running.Load() }

// Run runs cameras until ctx ends, or one meets an error that is no mere fault.
func (r *rig) Run(ctx context.Context) error {
	defer close(r.stopped)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for {
		select {
		case followed := <-r.follow:
			r.agree(ctx, fail)
			close(followed)
		case <-ctx.Done():
			for _, c := range r.cameras() {
				c.stop()
			}
			return context.Cause(ctx)
		}
	}
}

func (r *rig) agree(ctx context.Context, fail func(error)) {
	listed, kept := r.daemon.Service.Cameras.All(), map[string]rigged{}
	for _, c := range r.cameras() {
		if slices.ContainsFunc(listed, func(l cameras.Camera) bool { return l.Name == c.Name && l.SameSource(c.Camera) }) {
			kept[c.Name] = c
		} else {
			c.stop()
			r.forget(c)
		}
	}
	running := make([]rigged, len(listed))
	for i, settings := range listed {
		c, ok := kept[settings.Name]
		if !ok {
			c = start(ctx, r.daemon.newCamera(settings), fail)
		}
		c.want(settings)
		running[i] = c
	}
	r.running.Store(&running)
}

// forget ends the fault and the metrics of a camera that has stopped.
func (r *rig) forget(c rigged) {
	r.daemon.health.Reporter(c.part())(nil)
	r.daemon.metrics.Forget(c.Name)
}

func start(ctx context.Context, c *camera, fail func(error)) rigged {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := c.Run(ctx); err != nil {
			fail(err)
		}
	}()
	return rigged{c, func() {
		cancel()
		<-ended
	}}
}

// FollowCameras returns once the cameras that run are those that are listed.
func (r *rig) FollowCameras() {
	followed := make(chan struct{})
	select {
	case r.follow <- followed:
		<-followed
	case <-r.stopped:
	}
}

// Frame returns a current picture of a camera.
func (r *rig) Frame(ctx context.Context, name string) (face.Frame, error) {
	for _, c := range r.cameras() {
		if c.Name == name {
			frame, err := c.frames.Snapshot(ctx)
			return frame, refusal.Unavailable.Mark(err)
		}
	}
	return face.Frame{}, cameras.NoSuch(name)
}
