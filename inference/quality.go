package inference

import (
	"fmt"
	"math"

	"lintel/face"
)

const maxRoll = 45

// Limits say how poor a view may be and still be used.
type Limits struct {
	MinWidth      float32
	MaxYaw        float32
	MaxPitch      float32
	MinBrightness float32
	MaxBurnt      float32
	MinSharpness  float32
	// Colour refuses a grey picture, on which liveness cannot be judged.
	Colour     bool
	MinClarity float32
}

// MatchLimits hold for a face that is to be named.
func MatchLimits(minWidth float32) Limits {
	return Limits{MinWidth: minWidth, MaxYaw: 60, MaxPitch: 50, MinBrightness: 15, MaxBurnt: 0.5, MinSharpness: 0.2, MinClarity: 0.6}
}

// EnrolLimits are stricter, since a poor template draws strangers for good.
func EnrolLimits() Limits {
	return Limits{MinWidth: 48, MaxYaw: 55, MaxPitch: 45, MinBrightness: 20, MaxBurnt: 0.4, MinSharpness: 0.25, MinClarity: 0.66}
}

// CheckBox returns the flaw that shows from the box alone, or nil.
func (l Limits) CheckBox(box face.Box) error {
	if box.W < l.MinWidth {
		return flaw(face.TooSmall, "the face is %d px wide and %.0f are needed; move closer", int(box.W), l.MinWidth)
	}
	return nil
}

// Admit embeds a view, unless it has a flaw that shows without. An unusable
// view gives a *face.Flaw.
func (e *Engine) Admit(v *View, l Limits) error {
	if err := l.check(v); err != nil {
		return err
	}
	if err := e.Embed(v); err != nil {
		return err
	}
	if v.Clarity < l.MinClarity {
		return flaw(face.Obscured, "the features cannot be made out; uncover the face, light it from the front and hold still")
	}
	return nil
}

func (l Limits) check(v *View) error {
	if small := l.CheckBox(v.Box); small != nil {
		return small
	}
	switch {
	case v.CutOff:
		return flaw(face.CutOff, "the face is cut off by the picture's edge; bring all of it into view")
	case v.Light.Brightness < l.MinBrightness:
		return flaw(face.TooDark, "the face is too dark; light it from the front")
	case l.Colour && v.Traits.Grey:
		return flaw(face.Infrared, "the picture has no colour, so a print cannot be told from a person; light the door")
	case v.Light.Burnt > l.MaxBurnt:
		return flaw(face.TooBright, "the face is burnt out by light; lower the exposure or shade it")
	case v.Light.Sharpness < l.MinSharpness:
		return flaw(face.Blurred, "the face is blurred; hold still, and check the focus")
	case !(abs(v.Pose.Yaw) <= l.MaxYaw): // NaN, from landmarks on a point, fails too
		return flaw(face.Turned, "the head is turned aside by %.0f°; face the camera", abs(v.Pose.Yaw))
	case abs(v.Pose.Pitch) > l.MaxPitch:
		return flaw(face.Turned, "the head is tilted up or down by %.0f°; face the camera", abs(v.Pose.Pitch))
	case abs(v.Pose.Roll) > maxRoll:
		return flaw(face.Turned, "the head lies on its side; turn the camera upright")
	}
	return nil
}

func flaw(reason face.Reason, format string, args ...any) error {
	return &face.Flaw{Reason: reason, Advice: fmt.Sprintf(format, args...)}
}

func abs(v float32) float32 { return float32(math.Abs(float64(v))) }
