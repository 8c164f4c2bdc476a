package face

import "math"

// Landmarks are the 98 points of the WFLW layout. Left and right are the
// picture's, not the person's.
type Landmarks [98]Point

// The points that have a name.
const (
	NoseBridge    = 51
	NoseTip       = 54
	NoseLeft      = 55
	NoseBase      = 57
	NoseRight     = 59
	LeftEyeOuter  = 60
	LeftEyeInner  = 64
	RightEyeInner = 68
	RightEyeOuter = 72
	MouthLeft     = 76
	MouthRight    = 82
	LeftPupil     = 96
	RightPupil    = 97
)

// Five returns the points that alignment uses.
func (l *Landmarks) Five() [5]Point {
	return [5]Point{l[LeftPupil], l[RightPupil], l[NoseTip], l[MouthLeft], l[MouthRight]}
}

// Bounds is the smallest box around all the points.
func (l *Landmarks) Bounds() Box {
	low, high := l[0], l[0]
	for _, p := range l {
		low = Point{min(low.X, p.X), min(low.Y, p.Y)}
		high = Point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	return Box{X: low.X, Y: low.Y, W: high.X - low.X, H: high.Y - low.Y}
}

// Pose is the turn of a head in degrees, all zero when it faces the camera.
// Yaw is positive towards the picture's right, pitch upwards, roll clockwise.
type Pose struct {
	Yaw   float32 `json:"yaw"`
	Pitch float32 `json:"pitch"`
	Roll  float32 `json:"roll"`
}

// Rounded is the pose in whole degrees.
func (p Pose) Rounded() Pose {
	round := func(v float32) float32 { return float32(int(math.Round(float64(v)))) }
	return Pose{round(p.Yaw), round(p.Pitch), round(p.Roll)}
}

// Detection is a place that looks like a face, with a confidence from 0 to 1.
type Detection struct {
	Box        Box
	Confidence float32
}
