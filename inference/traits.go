package inference

import "lintel/face"

// describe sets the traits of a view that has been embedded.
func (e *Engine) describe(v *View) error {
	masked, err := e.masked(v)
	v.Traits.Quality, v.Traits.Clarity, v.Traits.Masked = v.quality(), v.Clarity, masked
	return err
}

// quality is 1 for a large, sharp, clear face that looks at the camera, and
// falls with each shortcoming.
func (v *View) quality() float32 {
	return face.Ramp(v.Clarity, 0.4, 1) * face.Ramp(v.Box.W, 0, 80) * face.Ramp(v.Light.Sharpness, 0, 0.6) *
		face.Ramp(abs(v.Pose.Yaw), 90, 20) * face.Ramp(abs(v.Pose.Pitch), 80, 15)
}
