// Package inference turns pictures into faces: it detects, finds landmarks,
// aligns, judges quality and liveness, and embeds. It knows nothing of people
// or tracks.
package inference

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"lintel/face"
	"lintel/inference/delegate"
	"lintel/inference/litert"
	"lintel/inference/models"
)

// Each camera and shape of photo needs a detector of its own size, so an
// engine keeps this many networks and closes the one unused for longest.
const loadedLimit = 16

// Engine runs the networks, loading each when it is first needed. It serves
// one goroutine at a time; see Pool.
type Engine struct {
	options Options
	library *models.Library
	load    func(shape) (*litert.Network, error)
	loaded  []network // the most recently used is last
	warm    bool
	yielded time.Time

	// Tap, if set, sees each input on its way into a network.
	Tap func(models.ID, face.Image)
	// Timer, if set, is told how long each run of a network took.
	Timer func(models.ID, time.Duration)
}

type shape struct {
	id            models.ID
	width, height int
}

type network struct {
	shape
	*litert.Network
}

// Options choose among the ways of an Engine. The zero value is the default.
type Options struct {
	// Detector is the one that looks first.
	Detector models.ID
	// Runner, if set, takes what work it can off the CPU.
	Runner *delegate.Runner
}

// NewEngine returns an engine whose networks come from library. Cancelling ctx
// stops a download.
func NewEngine(ctx context.Context, library *models.Library, options Options) *Engine {
	options.Detector = cmp.Or(options.Detector, models.FaceBoxes)
	return &Engine{options: options, library: library, load: func(s shape) (*litert.Network, error) {
		return library.LoadSized(ctx, s.id, s.width, s.height)
	}}
}

// Close frees the networks.
func (e *Engine) Close() {
	for _, n := range e.loaded {
		n.Close()
	}
	e.loaded, e.warm = nil, false
}

// Warm loads the networks that a face needs, so that the first visitor does not wait for them.
func (e *Engine) Warm() error {
	if e.warm {
		return nil
	}
	for _, id := range e.library.Networks() {
		// Its size follows the camera.
		if id == models.FaceBoxes {
			continue
		}
		usual := e.library.Usual(id)
		n, err := e.network(shape{id, usual.Width, usual.Height})
		if err == nil {
			err = n.Run()
		}
		if err != nil {
			return err
		}
	}
	e.warm = true
	return nil
}

// run has fill draw the input of a network, and runs it.
func (e *Engine) run(s shape, fill func(input face.Image)) (*litert.Network, error) {
	n, err := e.network(s)
	if err != nil {
		return nil, err
	}
	e.yield()
	if e.Timer != nil {
		defer func(start time.Time) { e.Timer(s.id, time.Since(start)) }(time.Now())
	}
	input := face.Image{Width: s.width, Height: s.height, Pix: n.Pixels()}
	fill(input)
	if e.Tap != nil {
		e.Tap(s.id, input)
	}
	if r := e.options.Runner; r != nil && r.Run(models.Shape{ID: s.id, Width: s.width, Height: s.height}, n) {
		return n, nil
	}
	if err := n.Run(); err != nil {
		return nil, fmt.Errorf("running %s: %w", s.id, err)
	}
	return n, nil
}

// yield gives way before Go would force it, after 10 ms. Once Go's monitor thread has
// interrupted a call into C, it polls every 20 µs, which costs 4% of a core.
func (e *Engine) yield() {
	if time.Since(e.yielded) > 5*time.Millisecond {
		runtime.Gosched()
		e.yielded = time.Now()
	}
}

func (e *Engine) network(s shape) (*litert.Network, error) {
	for i, n := range e.loaded {
		if n.shape == s {
			e.loaded = append(append(e.loaded[:i], e.loaded[i+1:]...), n)
			return n.Network, nil
		}
	}
	n, err := e.load(s)
	if err != nil {
		return nil, err
	}
	if len(e.loaded) == loadedLimit {
		e.loaded[0].Close()
		e.loaded = e.loaded[1:]
	}
	e.loaded = append(e.loaded, network{s, n})
	return n, nil
}
