package doctor

import (
	"bytes"
	"errors"
	"fmt"

	"lintel/capture"
	"lintel/face"
	"lintel/inference"
)

// Mean levels, of 255, between which an empty scene is taken to be well lit.
const darkest, brightest = 15, 240

// judgePicture holds the largest face to the limits that recognition has.
func (s *sight) judgePicture(engine *inference.Engine) []Finding {
	light, size := check{"light", s.Name}, check{"face", s.Name}
	if engine == nil {
		return []Finding{s.judgeScene(), size.skipped("it needs the models")}
	}
	still, err := engine.Survey(s.picture)
	if err != nil {
		return []Finding{s.judgeScene(), size.failed(err.Error(), "run `lintel setup`")}
	}
	if len(still.Views) == 0 {
		return []Finding{s.judgeScene(), size.found(Warning, "have someone stand where visitors will, and run this again",
			"nobody is in view; a face must be %d px wide, 1/%d of the picture", s.MinFace, max(1, s.picture.Width/s.MinFace))}
	}
	view := still.Views[0]
	limits := inference.MatchLimits(0) // a small face's light is judged too
	limits.Colour = !s.NightMatch
	err = engine.Admit(view, limits)
	lit := light.ok("the face's brightness is %.0f of 255", view.Light.Brightness)
	if flaw, ok := errors.AsType[*face.Flaw](err); ok && (flaw.Reason == face.TooDark || flaw.Reason == face.TooBright || flaw.Reason == face.Infrared) {
		lit, err = light.failed(flaw.Advice, ""), nil
	}
	return []Finding{lit, s.judgeFace(still, err)}
}

func (s *sight) judgeFace(still inference.Still, flaw error) Finding {
	c, box := check{"face", s.Name}, still.Views[0].Box
	switch rotate := s.upright(still.Picture); {
	case rotate != s.Rotate:
		return c.found(Failed, fmt.Sprintf("set the camera's rotate to %d", rotate), "the picture is not upright")
	case box.W < float32(s.MinFace):
		return c.found(Failed, "move the camera closer, or use its larger stream", "it is %d px wide, and %d are needed", int(box.W), s.MinFace)
	case !s.Zone.Holds(box, s.picture):
		return c.found(Warning, "stand in the zone, or draw it again", "it is outside the camera's zone")
	case flaw != nil:
		f := c.failed(flaw.Error(), "run this again")
		f.Result = Warning // the next frame may be better
		return f
	}
	return c.ok("%d px wide, and %d are needed", int(box.W), s.MinFace)
}

// upright is the rotation with which the camera would give this picture.
func (s *sight) upright(picture face.Image) int {
	now := capture.Turn{Rotate: s.Rotate, Mirror: s.Mirror}
	for more := 0; more < 360; more += 90 {
		turn := capture.Turn{Rotate: (s.Rotate + more) % 360, Mirror: s.Mirror}
		if bytes.Equal(capture.TurnInstead(s.picture, now, turn).Pix, picture.Pix) {
			return turn.Rotate
		}
	}
	return s.Rotate
}

func (s *sight) judgeScene() Finding {
	c, sum := check{"light", s.Name}, 0
	for _, level := range s.picture.Pix {
		sum += int(level)
	}
	switch mean := sum / len(s.picture.Pix); {
	case mean < darkest:
		return c.found(Failed, "light the door, and check that nothing covers the lens", "the picture is dark: %d of 255", mean)
	case mean > brightest:
		return c.found(Failed, "lower the exposure, or shade the camera", "the picture is burnt out: %d of 255", mean)
	default:
		return c.ok("the picture's brightness is %d of 255", mean)
	}
}
