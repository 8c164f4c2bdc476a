package inference

import (
	"math"

	"lintel/face"
	"lintel/inference/litert"
)

// YuNet's scores run lower than FaceBoxes'. They are stretched from this range to
// FaceBoxes' own, so that the two can be mixed.
const yuNetLeast, yuNetMost = 0.6, 0.9

func decodeYuNet(n *litert.Network, width, _ int) []face.Detection {
	var found []face.Detection
	for level, stride := range []int{8, 16, 32} {
		classes, objects, boxes := n.Output(level), n.Output(3+level), n.Output(6+level)
		columns, step := width/stride, float32(stride)
		for i, class := range classes {
			if class*objects[i] < yuNetLeast*yuNetLeast {
				continue
			}
			score, o := float32(math.Sqrt(float64(class*objects[i]))), boxes[4*i:]
			centre := face.Point{X: (float32(i%columns) + o[0]) * step, Y: (float32(i/columns) + o[1]) * step}
			found = append(found, face.Detection{
				Box:        face.BoxAround(centre, step*exp(o[2]), step*exp(o[3])),
				Confidence: minConfidence + (1-minConfidence)*(score-yuNetLeast)/(yuNetMost-yuNetLeast),
			})
		}
	}
	return found
}
