package inference

import (
	"math"

	"lintel/face"
	"lintel/inference/litert"
)

// anchor is a square of a given size, placed at a fraction of its cell.
type anchor struct{ x, y, size float32 }

// faceBoxesLevels lists each cell's anchors in the order of the network's output.
var faceBoxesLevels = []struct {
	stride  int
	anchors []anchor
}{
	{32, append(append(tile(32, 0, .25, .5, .75), tile(64, 0, .5)...), tile(128, .5)...)},
	{64, tile(256, .5)},
	{128, tile(512, .5)},
}

func tile(size float32, offsets ...float32) []anchor {
	var anchors []anchor
	for _, y := range offsets {
		for _, x := range offsets {
			anchors = append(anchors, anchor{x, y, size})
		}
	}
	return anchors
}

// decodeFaceBoxes returns the confident boxes, in the pixels of the network's input.
func decodeFaceBoxes(n *litert.Network, width, height int) []face.Detection {
	offsets, logits := n.Output(0), n.Output(1)
	// Comparing logits spares the thousands of empty anchors a softmax.
	minLogit := float32(math.Log(minConfidence / (1 - minConfidence)))
	var found []face.Detection
	for _, level := range faceBoxesLevels {
		columns, stride := cells(width, level.stride), float32(level.stride)
		count := columns * cells(height, level.stride) * len(level.anchors)
		for i := range count {
			logit := logits[2*i+1] - logits[2*i]
			if logit < minLogit {
				continue
			}
			cell, a, o := i/len(level.anchors), level.anchors[i%len(level.anchors)], offsets[4*i:]
			centre := face.Point{
				X: (float32(cell%columns)+a.x)*stride + 0.1*o[0]*a.size,
				Y: (float32(cell/columns)+a.y)*stride + 0.1*o[1]*a.size,
			}
			found = append(found, face.Detection{
				Box:        face.BoxAround(centre, a.size*exp(0.2*o[2]), a.size*exp(0.2*o[3])),
				Confidence: 1 / (1 + exp(-logit)),
			})
		}
		offsets, logits = offsets[4*count:], logits[2*count:]
	}
	return found
}
