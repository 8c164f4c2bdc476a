package inference

import "lintel/face"

const (
	// A door camera is seldom at eye height, so pitch gets as much room as yaw.
	attentiveAngle = 30
	// An eye that is this much as high as wide is open.
	openEye = 0.15
)

// Attentive reports whether the person faces the camera with open eyes.
func (v *View) Attentive() bool {
	return abs(v.Pose.Yaw) <= attentiveAngle && abs(v.Pose.Pitch) <= attentiveAngle && v.EyeOpening() >= openEye
}

// EyeOpening is the eyes' mean height over their width.
func (v *View) EyeOpening() float32 {
	var sum float32
	// Each eye is a ring of eight points that starts at its left corner.
	for _, ring := range [][]face.Point{v.Landmarks[face.LeftEyeOuter:], v.Landmarks[face.RightEyeInner:]} {
		height := (ring[1].Distance(ring[7]) + ring[2].Distance(ring[6]) + ring[3].Distance(ring[5])) / 3
		sum += height / max(1e-3, ring[0].Distance(ring[4]))
	}
	return sum / 2
}
