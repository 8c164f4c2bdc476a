package capture

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"lintel/capture/wire"
	"lintel/face"
)

// ErrStopped is what Next returns once Run has returned.
var ErrStopped = errors.New("the camera has stopped")

const (
	// The caller holds one slot and the newest frame another; the child fills the third.
	cameraSlots = 3

	firstRetry   = 250 * time.Millisecond
	longestRetry = 5 * time.Second
)

// Stats counts a camera's work since Run began.
type Stats struct {
	// Frames came. Dropped are those among them that a newer one replaced unseen, or that there was no time to decode.
	Frames, Dropped int64
	Restarts        int64
	// Width and Height are those of the latest frame.
	Width, Height int
	// Hardware is set if the board's decoder made it.
	Hardware bool
}

// Camera keeps the newest frame of a live source. One goroutine calls Run,
// once, and one other calls Next and Newer. Any may call the rest.
type Camera struct {
	source  Source
	options Options
	// changed wakes Next.
	changed chan struct{}
	// fault is the cause last given to OnHealth.
	fault string
	tap   Tap
	// crowded is set by GiveWay, until the child has done so.
	crowded atomic.Bool

	mutex   sync.Mutex
	frame   face.Frame
	latest  *slot // holds frame
	newest  *slot // is latest, until Next has taken it
	held    *slot // holds what Next returned last
	stopped bool
	stats   Stats
	// awaited is closed at the next frame, if a snapshot waits for one.
	awaited chan struct{}
}

// NewCamera returns a camera that does nothing until it is run.
func NewCamera(source Source, options Options) *Camera {
	return &Camera{source: source, options: options.withDefaults(), changed: make(chan struct{}, 1), tap: Tap{changed: make(chan struct{}, 1)}}
}

// Run keeps a child decoding until ctx ends, and then returns nil. A camera
// that is absent, stalls or fails goes to OnHealth and is tried again; only an
// invalid source or a lack of memory is an error.
func (c *Camera) Run(ctx context.Context) error {
	var slots []*slot
	defer func() { c.stop(slots) }()
	job, err := c.source.job()
	if err != nil {
		return err
	}
	if slots, err = newSlots(cameraSlots); err != nil {
		return err
	}
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = firstRetry, longestRetry
	job.Hardware = hardwareOf(c.options.Root)
	for {
		flowed, err := c.watch(ctx, job, slots)
		fault, _ := errors.AsType[*wire.Fault](err)
		switch {
		case ctx.Err() != nil:
			return nil
		case job.Hardware != wire.Hardware{} && fault != nil && fault.Codec:
			c.options.Log.Warn("the board's video hardware may have failed; trying software", "cause", err)
			job.Hardware = wire.Hardware{}
		case flowed == 0: // software did no better
			job.Hardware = hardwareOf(c.options.Root)
			fallthrough
		default:
			c.setHealth(err)
		}
		if flowed > longestRetry {
			retry.Reset()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retry.NextBackOff()):
		}
		c.mutex.Lock()
		c.stats.Restarts++
		c.mutex.Unlock()
	}
}

// watch runs one child to its end, and says for how long its frames flowed.
func (c *Camera) watch(ctx context.Context, job wire.Job, slots []*slot) (flowed time.Duration, err error) {
	preview, hangUp, err := c.tap.open()
	if err != nil {
		return 0, err
	}
	defer hangUp()
	child, err := startChild(ctx, job, slots, preview, c.options)
	if err != nil {
		return 0, err
	}
	defer child.stop()
	var first time.Duration
	for patience := c.options.StartTimeout; ; patience = c.options.StallTimeout {
		spare := c.spare(slots)
		child.lend(spare)
		report, err := child.next(patience)
		if err != nil {
			return flowed, err
		}
		if first == 0 {
			first = report.Time
			c.setHealth(nil)
		}
		flowed = report.Time - first
		c.publish(slots[spare], report)
		if c.crowded.Swap(false) {
			child.giveWay()
		}
	}
}

func (c *Camera) spare(slots []*slot) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := 0
	for slots[i] == c.latest || slots[i] == c.held {
		i++
	}
	return i
}

func (c *Camera) publish(filled *slot, report wire.Report) {
	decoded := wire.Clock(report.Time)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.newest != nil {
		c.stats.Dropped++
	}
	c.stats.Frames += int64(report.Skipped)
	c.stats.Dropped += int64(report.Skipped)
	c.latest, c.newest = filled, filled
	c.frame = face.Frame{Image: filled.image(report), Index: c.stats.Frames, Time: decoded}
	c.stats.Frames++
	c.stats.Width, c.stats.Height, c.stats.Hardware = report.Width, report.Height, report.Hardware
	c.wake()
}

// stop frees every slot but the caller's, which the next call of Next frees.
func (c *Camera) stop(slots []*slot) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, s := range slots {
		if s != c.held {
			s.free()
		}
	}
	c.stopped, c.newest = true, nil
	c.wake()
}

func (c *Camera) wake() {
	if c.awaited != nil {
		close(c.awaited)
		c.awaited = nil
	}
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *Camera) setHealth(err error) {
	cause := ""
	if fault, ok := errors.AsType[*wire.Fault](err); ok {
		cause = fault.Cause // the detail may differ at every try
	} else if err != nil {
		cause = err.Error()
	}
	if cause != c.fault {
		c.fault = cause
		c.options.OnHealth(err)
	}
}

// Next waits for a frame newer than the last one returned. Its Pix stays valid
// and untouched until the next call, whatever becomes of the child or of Run.
// That call frees it, so call Next until it fails.
func (c *Camera) Next(ctx context.Context) (face.Frame, error) {
	for {
		if frame, err := c.take(ctx); err != nil || frame.Pix != nil {
			return frame, err
		}
		select {
		case <-ctx.Done():
		case <-c.changed:
		}
	}
}

// take gives up the frame that the caller held, for the newest if there is one.
func (c *Camera) take(ctx context.Context) (face.Frame, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stopped && c.held != nil {
		c.held.free()
	}
	c.held = nil
	switch {
	case ctx.Err() != nil:
		return face.Frame{}, ctx.Err()
	case c.stopped:
		return face.Frame{}, ErrStopped
	case c.newest == nil:
		return face.Frame{}, nil
	}
	c.held, c.newest = c.newest, nil
	return c.frame, nil
}

// Newer is Next without the wait. If there is no newer frame, the last one stays valid.
func (c *Camera) Newer() (_ face.Frame, ok bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.newest == nil {
		return face.Frame{}, false
	}
	c.held, c.newest = c.newest, nil
	c.stats.Dropped++
	return c.frame, true
}

// GiveWay puts decoding behind other work. Many decoders would otherwise leave
// no time to examine what they decode.
func (c *Camera) GiveWay() { c.crowded.Store(true) }

// Stats may be called from any goroutine.
func (c *Camera) Stats() Stats {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.stats
}
