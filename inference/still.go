package inference

import (
	"cmp"
	"slices"

	"lintel/face"
	"lintel/inference/models"
	"lintel/inference/raster"
)

// Still is a photo with its faces.
type Still struct {
	// Picture is the photo, turned upright if it lay on its side.
	Picture face.Image
	// Views are its faces, the largest first.
	Views []*View

	toPhoto raster.Affine
	// clarity is that of the most confident face, if it is upright.
	clarity float32
	// upright is set once that face shows which way is up.
	upright bool
	// passes is how many the search needed.
	passes int
}

// PhotoBox is where a view lies in the photo as it was given.
func (s Still) PhotoBox(v *View) face.Box {
	box := v.Box
	if s.toPhoto.XX == 0 {
		box.W, box.H = box.H, box.W
	}
	return face.BoxAround(s.toPhoto.Apply(v.Box.Centre()), box.W, box.H)
}

// Survey finds the faces of a photo, of which nothing is known: they may be
// tiny, fill it, or lie on their side.
func (e *Engine) Survey(photo face.Image) (Still, error) {
	return e.SurveyAmong(photo, func(*View) bool { return false })
}

// SurveyAmong is Survey for a caller who knows some faces. One that is known is the
// right way up, which spares a second opinion on that.
func (e *Engine) SurveyAmong(photo face.Image, knows func(*View) bool) (Still, error) {
	s := Still{Picture: photo, toPhoto: raster.Affine{XX: 1, YY: 1}}
	var best Still
	passes := allPasses
	for turn := 0; turn < 4 && !best.upright; turn++ {
		if turn > 0 {
			turned, back := raster.Turn(s.Picture)
			s = Still{Picture: turned, toPhoto: s.toPhoto.After(back)}
		}
		if err := e.findViews(&s, passes, knows); err != nil {
			return Still{}, err
		}
		if turn == 0 || s.clarity >= max(turnedClarity, best.clarity+turnGain) {
			best = s
		}
		// A face that is certainly there is no smaller another way up.
		passes = max(best.passes, overviewPasses)
	}
	return best, nil
}

// The detector finds many a face on its side, so the embedder says which way is up.
const (
	// uprightClarity is out of reach of a face that is upside down.
	uprightClarity = 0.8
	// A photo is turned only if that gives a fair face, and a clearly better one.
	turnedClarity = 0.66
	turnGain      = 0.1
	// uprightLead is how much surer of a face YuNet must be one way up than the other.
	uprightLead = 0.05
)

// orient sets what a photo's most confident face says of the way up.
func (e *Engine) orient(s *Still, v *View, knows func(*View) bool) error {
	if err := e.Embed(v); err != nil || !(abs(v.Pose.Roll) <= maxRoll) {
		return err
	}
	s.clarity, s.upright = v.Clarity, v.Clarity >= uprightClarity || v.Clarity >= turnedClarity && knows(v)
	if s.upright || v.Clarity < turnedClarity {
		return nil
	}
	// A fair face is not on its side, and YuNet can mostly tell that it is not
	// upside down either, which spares three more searches.
	window := windowOn(v.Box)
	asItIs, err := e.detect(s.Picture, window)
	if err != nil {
		return err
	}
	window.warp = func(dst, src face.Image, m raster.Affine) {
		raster.Warp(dst, src, m.After(raster.Affine{XX: -1, X0: float32(dst.Width - 1), YY: -1, Y0: float32(dst.Height - 1)}))
	}
	upsideDown, err := e.detect(s.Picture, window)
	s.upright = confidence(asItIs) >= max(sureConfidence, confidence(upsideDown)+uprightLead)
	return err
}

func (e *Engine) findViews(s *Still, passes int, knows func(*View) bool) error {
	found, err := e.search(s, passes)
	if err != nil {
		return err
	}
	for i, d := range found[:min(len(found), maxFaces)] {
		v, err := e.Inspect(s.Picture, d, nil)
		if err != nil {
			return err
		}
		if i == 0 {
			if err := e.orient(s, v, knows); err != nil {
				return err
			}
		}
		s.Views = append(s.Views, v)
	}
	slices.SortStableFunc(s.Views, func(a, b *View) int { return cmp.Compare(b.Box.Area(), a.Box.Area()) })
	return nil
}

const (
	// maxFaces bounds the work that one photo can cause.
	maxFaces = 256
	// sureConfidence ends the search at other scales.
	sureConfidence = 0.9
	// overviewSide is a size at which the detector sees even a face that fills the picture.
	overviewSide = 320
	// closeSide bounds the cost of looking for tiny faces.
	closeSide = 1280
	// Only the last pass, which costs more than the rest together, looks for those.
	overviewPasses, allPasses = 2, 3
)

// search detects at the scale that suits most photos, then with YuNet at others
// while it has found nothing certain, up to the given number of passes.
func (e *Engine) search(s *Still, most int) ([]face.Detection, error) {
	whole := s.Picture.Bounds()
	long := max(whole.W, whole.H)
	bordered := face.BoxAround(whole.Centre(), 1.5*long, 1.5*long)
	usual := min(1, max(0.5, overviewSide/long))
	passes := [allPasses]pass{
		{e.options.Detector, whole, usual, raster.WarpSmooth},
		{models.YuNet, bordered, overviewSide / bordered.W, raster.WarpSmooth},
		{models.YuNet, whole, min(1, closeSide/long), raster.WarpSmooth},
	}
	var found []face.Detection
	for i, p := range passes[:most] {
		// A large photo may show a face too large for the first pass beside a small one.
		mayHideLargeFace := i == 1 && long*usual > 2*overviewSide
		if confidence(found) >= sureConfidence && !mayHideLargeFace {
			break
		}
		more, err := e.detect(s.Picture, p)
		if err != nil {
			return nil, err
		}
		found, s.passes = suppress(append(found, more...)), i+1
	}
	return found, nil
}

// confidence is that of the best of some sorted detections.
func confidence(found []face.Detection) float32 {
	if len(found) == 0 {
		return 0
	}
	return found[0].Confidence
}
