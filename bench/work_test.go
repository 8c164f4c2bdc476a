//go:build bench

package bench

import (
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/gallery"
	"lintel/agent/watch"
	"lintel/capture"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
	"lintel/inference/models"
)

// tally adds up the arithmetic and the memory traffic of the networks that an engine runs.
type tally struct {
	facts           map[models.ID]models.Facts
	products, bytes float64
}

func (c *tally) tap(id models.ID, input face.Image) {
	f := c.facts[id]
	area := float64(input.Width*input.Height) / float64(f.Width*f.Height)
	c.products += area * float64(f.FLOPs) / 2
	c.bytes += area*float64(f.Traffic) + float64(f.Bytes)
}

func (c *tally) tell(t *testing.T, work string, frames int) {
	row{t, work + ", multiply-adds", "million", sorted(c.products / 1e6 / float64(frames))}.tell()
	row{t, work + ", read and written by the networks", "MB", sorted(c.bytes / 1e6 / float64(frames))}.tell()
	c.products, c.bytes = 0, 0
}

// TestWork counts, and times nothing, so its figures hold on any board.
func TestWork(t *testing.T) {
	s, library := site{T: t}, openLibrary(t)
	c := tally{facts: map[models.ID]models.Facts{}}
	for _, id := range library.Networks() {
		facts, err := library.Measure(t.Context(), id)
		require.NoError(t, err)
		c.facts[id] = facts
	}
	engines := inference.NewPool(t.Context(), library, inference.Options{}, 1)
	defer engines.Close()
	var engine *inference.Engine
	engines.Each(func(e *inference.Engine) { engine = e })

	index := match.NewIndex(match.Standard)
	for _, file := range s.glob(doorwayPeople + "/*/*") {
		picture, err := photo.Read(file)
		require.NoError(t, err)
		view, err := engine.Portrait(picture, 0, inference.EnrolLimits())
		require.NoError(t, err)
		index.Set(file, []match.Template{{Sample: view.Sample}})
	}
	search := func(probe face.Sample) (gallery.Result, error) {
		r := index.Search(probe)
		return gallery.Result{Result: r, Person: gallery.Person{ID: r.Owner}}, nil
	}
	engine.Tap = c.tap

	files, _ := vgaPhotos(t)
	for _, file := range files {
		picture, err := photo.Read(file)
		require.NoError(t, err)
		_, err = watch.Identify(engine, picture, 48, search)
		require.NoError(t, err)
	}
	c.tell(t, "A VGA photo", len(files))

	clip, err := capture.OpenClip(t.Context(), s.dataset(doorway), time.Now(), capture.Options{Program: inRepository("bin/lintel-capture")})
	require.NoError(t, err)
	defer clip.Close()
	watcher := watch.New(watch.Options{Settings: watch.Settings{MinFace: 48}, Search: search, Tracks: new(atomic.Int64)})
	const emptyFrames = 90
	for frame, err := clip.Next(); !errors.Is(err, io.EOF); frame, err = clip.Next() {
		require.NoError(t, err)
		if frame.Index == emptyFrames {
			c.tell(t, "A frame of the empty doorway", emptyFrames)
		}
		_, err = watcher.Step(engines, frame)
		require.NoError(t, err)
	}
	c.tell(t, "A frame of the crowd", doorwayFrames-emptyFrames)
}
