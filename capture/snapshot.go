package capture

import (
	"bytes"
	"context"
	"errors"
	"time"

	"lintel/face"
)

// ErrNoFrame is what Snapshot returns while a camera is down.
var ErrNoFrame = errors.New("the camera gives no picture at the moment; see its health")

// A frame older than this is no longer what the camera sees.
const currentFor = time.Second

// Snapshot returns a copy of a current frame, and takes none away from Next.
// If there is none, it waits for as long as a frame may take. Two calls in
// quick succession may give the same frame, which Index shows.
func (c *Camera) Snapshot(ctx context.Context) (face.Frame, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.StallTimeout, ErrNoFrame)
	defer cancel()
	for {
		frame, awaited, err := c.copyCurrent()
		if awaited == nil {
			return frame, err
		}
		select {
		case <-ctx.Done():
			return face.Frame{}, context.Cause(ctx)
		case <-awaited:
		}
	}
}

// copyCurrent returns the frame, or else a channel to wait on.
func (c *Camera) copyCurrent() (face.Frame, <-chan struct{}, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stopped {
		return face.Frame{}, nil, ErrStopped
	}
	if time.Since(c.frame.Time) < currentFor {
		frame := c.frame
		frame.Pix = bytes.Clone(frame.Pix)
		return frame, nil, nil
	}
	if c.awaited == nil {
		c.awaited = make(chan struct{})
	}
	return face.Frame{}, c.awaited, nil
}

// Live reports whether frames are flowing.
func (c *Camera) Live() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return !c.stopped && time.Since(c.frame.Time) < c.options.StallTimeout
}
