// Package intake does the daemon's work on pictures that are not its cameras'
// stream. It has one engine of its own and does one job at a time, so uploads
// take at most one core and one picture's memory, and never a door's engine.
package intake

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"lintel/agent/refusal"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
)

// restAfter is how long without a job it takes for the memory to be given back.
const restAfter = 10 * time.Second

// Pool lends an engine, which after Close loads its networks anew; see inference.Pool.
type Pool interface {
	Do(work func(*inference.Engine) error) error
	Close()
}

// Desk takes the jobs. It is safe for concurrent use.
type Desk struct {
	engine Pool
	// turn is held through a job.
	turn chan struct{}
	used chan struct{}
}

// New returns a desk that works on a pool which nothing else uses.
func New(engine Pool) *Desk {
	return &Desk{engine, make(chan struct{}, 1), make(chan struct{}, 1)}
}

// Run frees the networks and the pictures' memory after each spell of work,
// until ctx ends.
func (d *Desk) Run(ctx context.Context) error {
	rest := time.After(restAfter) // A reload may have cut the last wait short.
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-d.used:
			rest = time.After(restAfter)
		case <-rest:
			d.engine.Close()
			debug.FreeOSMemory()
		}
	}
}

// Do waits for its turn, and lends the engine to work.
func (d *Desk) Do(ctx context.Context, work func(*inference.Engine) error) error {
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return fmt.Errorf("the photo was not looked at, as Lintel is reloading or stopping; send it again: %w", ctx.Err())
	}
	defer func() {
		<-d.turn
		select {
		case d.used <- struct{}{}:
		default:
		}
	}()
	return d.engine.Do(work)
}

// Look is Do for a photo's file, which is decoded in its turn.
func (d *Desk) Look(ctx context.Context, file []byte, work func(*inference.Engine, face.Image) error) error {
	return d.Do(ctx, func(engine *inference.Engine) error {
		picture, err := photo.DecodeWithin(file, maxPixels(file))
		switch {
		case errors.Is(err, photo.ErrTooLarge):
			return refusal.TooLarge.Mark(err)
		case err != nil:
			return refusal.Invalid.Mark(err)
		}
		if max(picture.Width, picture.Height) == photo.LongestSide && !isBaselineJPEG(file) {
			// The full-size picture is garbage, and the next must not come on top of it.
			debug.FreeOSMemory()
		}
		return work(engine, picture)
	})
}
