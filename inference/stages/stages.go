// Package stages times each stage of recognition, on a drawn face.
package stages

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"lintel/face"
	"lintel/inference"
	"lintel/inference/delegate"
	"lintel/inference/match"
)

// What the stages are timed on.
const (
	FrameWidth  = 1280
	FrameHeight = 720
	People      = 1000

	templatesEach = 5
	faceShare     = 0.3
)

// Stage is how long one took, with the cropping and scaling around its networks.
type Stage struct {
	Name    string  `json:"stage"`
	Median  float64 `json:"median_ms"`
	Fastest float64 `json:"fastest_ms"`
}

// Time runs each stage as a camera would that looks for faces minFace pixels wide.
func Time(ctx context.Context, e *inference.Engine, minFace float32) (stages []Stage, err error) {
	frame := delegate.Drawing(FrameWidth, FrameHeight, faceShare, 1)
	found := face.Detection{Box: face.BoxAround(frame.Bounds().Centre(), 0.8*faceShare*FrameHeight, faceShare*FrameHeight), Confidence: 1}
	var view *inference.View
	var gallery *match.Index
	measure := func(name string, work func() error) {
		if err == nil {
			var stage Stage
			stage, err = timed(ctx, name, work)
			stages = append(stages, stage)
		}
	}
	measure("detect", func() error { _, err := e.Detect(frame, minFace); return err })
	measure("second look", func() error { _, err := e.SecondLook(frame, minFace); return err })
	measure("follow", func() error { _, err := e.Follow(frame, nil, []face.Box{found.Box}); return err })
	measure("landmarks", func() (err error) { view, err = e.Inspect(frame, found, nil); return err })
	measure("embed and mask", func() error { view.Embedding = nil; return e.Embed(view) })
	measure("liveness", func() error { _, err := e.Live(frame, view); return err })
	if err == nil {
		gallery = strangers(view.Sample)
	}
	measure("search", func() error { gallery.Search(view.Sample); return nil })
	return stages, err
}

// timed leaves out the first runs, in which networks load and move to a delegate.
func timed(ctx context.Context, name string, work func() error) (Stage, error) {
	const warmUp, runs = 5, 15
	var times []float64
	for range warmUp + runs {
		start := time.Now()
		if err := cmp.Or(ctx.Err(), work()); err != nil {
			return Stage{}, err
		}
		times = append(times, float64(time.Since(start).Microseconds())/1000)
	}
	times = slices.Sorted(slices.Values(times[warmUp:]))
	return Stage{name, times[runs/2], times[0]}, nil
}

// strangers is a gallery of random templates that can be compared with the probe.
func strangers(probe face.Sample) *match.Index {
	random, index := rand.New(rand.NewPCG(1, 0)), match.NewIndex(match.Standard)
	for person := range People {
		templates := make([]match.Template, templatesEach)
		for i := range templates {
			values := make([]float32, len(probe.Embedding))
			for k := range values {
				values[k] = float32(random.NormFloat64())
			}
			templates[i].Sample = probe
			templates[i].Embedding = face.Unit(values)
		}
		index.Set(strconv.Itoa(person), templates)
	}
	return index
}
