package updates

import (
	"errors"
	"fmt"

	"lintel/agent/gallery"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/delegate"
	"lintel/inference/raster"
)

// The test pictures' size, and the narrowest face sought, which has them seen unshrunk.
const width, height, narrowest = 320, 240, 24

var errNotFound = errors.New("the detector does not find a test face; empty the cache folder, and run `lintel setup`")

// RecogniseDrawings takes drawn faces through every network, as nobody need come
// to the door during a trial. It must find each, know one again at another size,
// and tell it from the other.
func RecogniseDrawings(e *inference.Engine) error {
	const alikeAbove, margin = 0.6, 0.05
	var embeddings [3]face.Embedding
	for i, d := range []struct {
		share float32
		seed  uint64
	}{{0.5, 1}, {0.6, 1}, {0.5, 0}} {
		view, err := seeDrawing(e, d.share, d.seed)
		if err != nil {
			return err
		}
		embeddings[i] = view.Embedding
	}
	same, other := embeddings[0].Cosine(embeddings[1]), embeddings[0].Cosine(embeddings[2])
	if !(same > alikeAbove && same > other+margin) {
		return fmt.Errorf("a test face scores %.2f against itself, and %.2f against another", same, other)
	}
	return nil
}

// Exercise takes one drawn face through every network, and asks only that it is found.
func Exercise(e *inference.Engine) error {
	_, err := seeDrawing(e, 0.5, 1)
	return err
}

func seeDrawing(e *inference.Engine, share float32, seed uint64) (*inference.View, error) {
	// FaceBoxes seldom takes a drawing for a face, so the second look counts too.
	return look(e, delegate.Drawing(width, height, share, seed), e.SecondLook, e.Detect)
}

type detector func(picture face.Image, minWidth float32) ([]face.Detection, error)

func look(e *inference.Engine, picture face.Image, detectors ...detector) (*inference.View, error) {
	var found []face.Detection
	for _, detect := range detectors {
		more, err := detect(picture, narrowest)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	if len(found) == 0 {
		return nil, errNotFound
	}
	view, err := e.Inspect(picture, found[0], nil)
	if err != nil {
		return nil, err
	}
	if live, err := e.Live(picture, view); err != nil {
		return nil, err
	} else if !(live >= 0 && live <= 1) {
		return nil, fmt.Errorf("a test face has a liveness of %v", live)
	}
	return view, e.Embed(view)
}

// RecogniseEnrolled shows enrolled people's crops as a camera would, until the gallery names one of them rightly.
func RecogniseEnrolled(e *inference.Engine, search func(face.Sample) gallery.Result, portraits map[string]face.Image) error {
	for person, crop := range portraits {
		scene := face.NewImage(width, height)
		raster.Warp(scene, crop, raster.Affine{XX: 1, YY: 1, X0: float32(crop.Width-width) / 2, Y0: float32(crop.Height-height) / 2})
		view, err := look(e, scene, e.Detect)
		if errors.Is(err, errNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if r := search(view.Sample); r.Accepted() && r.Person.ID == person {
			return nil
		}
	}
	return errors.New("nobody is recognised from the picture that they were enrolled with")
}
