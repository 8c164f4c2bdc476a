package inference

import (
	"math"

	"lintel/face"
)

type vector [3]float64

// meanHead is a head that faces the camera, about its centroid: x to the
// picture's right, y down, z away from the camera, in millimetres. x and y are
// the mean of the landmarks over many portraits.
var meanHead = []struct {
	landmark int
	at       vector
}{
	{face.LeftEyeOuter, vector{-45, -26, 13}},
	{face.RightEyeOuter, vector{45, -26, 13}},
	{face.LeftEyeInner, vector{-17.5, -25.5, 7}},
	{face.RightEyeInner, vector{17.5, -25.5, 7}},
	{face.NoseBridge, vector{0, -27, -5}},
	{face.NoseTip, vector{0, 8.5, -25}},
	{face.NoseLeft, vector{-16.5, 15, -3}},
	{face.NoseRight, vector{16.5, 15, -3}},
	{face.NoseBase, vector{0, 18, -12}},
	{face.MouthLeft, vector{-29, 36.75, 4}},
	{face.MouthRight, vector{29, 36.75, 4}},
}

// headPose fits meanHead to the landmarks, as a distant camera would see it.
func headPose(points *face.Landmarks) face.Pose {
	// Least squares for the two rows of the rotation that project onto x and y.
	var spread [3]vector
	var towardsX, towardsY vector
	for _, m := range meanHead {
		p := points[m.landmark]
		for i, v := range m.at {
			spread[i] = spread[i].plus(m.at.times(v))
		}
		towardsX = towardsX.plus(m.at.times(float64(p.X)))
		towardsY = towardsY.plus(m.at.times(float64(p.Y)))
	}
	rowX, rowY := solve(spread, towardsX).unit(), solve(spread, towardsY).unit()
	rowZ := rowX.cross(rowY).unit()
	degrees := func(y, x float64) float32 { return float32(math.Atan2(y, x) * 180 / math.Pi) }
	return face.Pose{
		Yaw:   degrees(rowZ[0], math.Hypot(rowZ[1], rowZ[2])),
		Pitch: degrees(-rowZ[1], rowZ[2]),
		Roll:  degrees(rowY[0], rowX[0]),
	}
}

// solve gives the direction of the x for which m·x = b, where m is symmetric
// and positive definite.
func solve(m [3]vector, b vector) vector {
	return vector{m[1].cross(m[2]).dot(b), m[2].cross(m[0]).dot(b), m[0].cross(m[1]).dot(b)}
}

func (v vector) plus(o vector) vector   { return vector{v[0] + o[0], v[1] + o[1], v[2] + o[2]} }
func (v vector) times(k float64) vector { return vector{k * v[0], k * v[1], k * v[2]} }
func (v vector) dot(o vector) float64   { return v[0]*o[0] + v[1]*o[1] + v[2]*o[2] }
func (v vector) unit() vector           { return v.times(1 / math.Sqrt(v.dot(v))) }

func (v vector) cross(o vector) vector {
	return vector{v[1]*o[2] - v[2]*o[1], v[2]*o[0] - v[0]*o[2], v[0]*o[1] - v[1]*o[0]}
}
