package enrol

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"lintel/agent/gallery"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
)

// SampleEvery is how far apart the frames that a Collector is given should be.
const SampleEvery = 200 * time.Millisecond

const (
	// A video gives at most viewsKept templates, each less like the others than nearCopy.
	viewsKept = 3
	nearCopy  = 0.9
	// A view less like the best than this is of somebody else.
	samePerson = 0.35
)

// Collector gathers one person's views from the frames of a clip or a camera.
type Collector struct {
	// Pick chooses among several faces; see Engine.Portrait.
	Pick int

	views []*inference.View
	// source is the first frame that was usable.
	source face.Image
	// flaw is why the latest face was not.
	flaw error
}

// Add looks at a frame. If it is of no use, advice is inference.ErrNoFace or a
// *face.Flaw, and a later frame may do.
func (c *Collector) Add(engine *inference.Engine, frame face.Image) (advice, err error) {
	view, err := engine.Portrait(frame, c.Pick, inference.EnrolLimits())
	switch {
	case errors.Is(err, inference.ErrNoFace):
		return err, nil
	case errors.As(err, new(*face.Flaw)):
		c.flaw = err
		return err, nil
	case err != nil:
		return nil, err
	}
	view.Traits.Video = true
	if c.views = append(c.views, view); len(c.views) == 1 {
		c.source.Pix = slices.Clone(frame.Pix)
	}
	return nil, nil
}

// Views is how many frames were usable.
func (c *Collector) Views() int { return len(c.views) }

// Enrolment holds the best views that differ from each other. The caller names it.
func (c *Collector) Enrolment() (gallery.Enrolment, error) {
	if len(c.views) == 0 {
		return gallery.Enrolment{}, cmp.Or(c.flaw, inference.ErrNoFace)
	}
	slices.SortStableFunc(c.views, func(a, b *inference.View) int { return cmp.Compare(b.Traits.Quality, a.Traits.Quality) })
	var chosen []*inference.View
	for _, v := range c.views {
		if v.Score(c.views[0].Embedding) < samePerson {
			return gallery.Enrolment{}, errors.New("more than one person was seen; show just one")
		}
		isCopy := slices.ContainsFunc(chosen, func(kept *inference.View) bool { return kept.Score(v.Embedding) > nearCopy })
		// A look-alike who strays into the picture must not become a template.
		isSurelyThem := match.Verify(match.Standard, c.views[0].Sample, v.Sample).Accepted()
		if len(chosen) < viewsKept && !isCopy && isSurelyThem {
			chosen = append(chosen, v)
		}
	}
	return enrolment(c.source, c.Pick, chosen), nil
}
