package capture

import (
	"cmp"
	"context"
	"os"
	"time"

	"lintel/capture/wire"
	"lintel/face"
)

// The child fills one slot while the caller reads the other.
const clipSlots = 2

// Clip gives every frame of a video file, upright and in order. Its errors
// leave the file's name to the caller.
type Clip struct {
	ctx    context.Context
	start  time.Time
	child  *child
	slots  []*slot
	report wire.Report
	index  int64
	err    error
}

// OpenClip starts to decode the file, and fails unless it has a frame. Frames
// are timed from start. Ending ctx ends the decoding.
func OpenClip(ctx context.Context, path string, start time.Time, options Options) (*Clip, error) {
	return OpenTurnedClip(ctx, path, Turn{}, start, options)
}

// OpenTurnedClip is OpenClip for a recording from a camera whose picture needs turning.
func OpenTurnedClip(ctx context.Context, path string, turn Turn, start time.Time, options Options) (*Clip, error) {
	slots, err := newSlots(clipSlots)
	if err != nil {
		return nil, err
	}
	c := &Clip{ctx: ctx, start: start, slots: slots}
	c.child, err = startChild(ctx, wire.Job{Kind: wire.Clip, Target: path, Turn: turn}, slots, nil, options.withDefaults())
	if err != nil {
		freeSlots(slots)
		return nil, cmp.Or(ctx.Err(), err)
	}
	c.child.lend(0)
	if c.advance(); c.err != nil {
		defer c.Close()
		return nil, c.err
	}
	return c, nil
}

// Next returns the next frame, whose Pix is valid until the next call or
// Close. After the last it returns io.EOF, or an error if the file is cut short.
func (c *Clip) Next() (face.Frame, error) {
	if c.index > 0 && c.err == nil {
		c.advance()
	}
	if c.err != nil {
		return face.Frame{}, c.err
	}
	frame := face.Frame{Image: c.slots[c.index%clipSlots].image(c.report), Index: c.index, Time: c.start.Add(c.report.Time)}
	c.index++
	return frame, nil
}

// advance waits for frame c.index, and lets the child start on the one after.
func (c *Clip) advance() {
	c.child.lend(int((c.index + 1) % clipSlots))
	report, err := c.child.next(c.child.options.StartTimeout)
	if c.err = cmp.Or(c.ctx.Err(), err); c.err == nil {
		c.report = report
	}
}

// Frames estimates the clip's length for a progress bar. It is 0 if unknown.
func (c *Clip) Frames() int { return c.report.Total }

// Close ends the child and waits for it, so its CPU time counts as ours.
func (c *Clip) Close() error {
	c.err = os.ErrClosed
	c.child.stop()
	freeSlots(c.slots)
	return nil
}
