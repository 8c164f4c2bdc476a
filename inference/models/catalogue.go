package models

import (
	"fmt"
	"os"

	"lintel/download"
	"lintel/inference/convert"
	"lintel/inference/convert/espdl"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/onnx"
	"lintel/inference/convert/tflite"
	"lintel/inference/convert/torch"
)

// ID names a network. All take raw BGR bytes and give float32.
type ID string

// The networks.
const (
	// FaceBoxes takes any multiples of 32 (320x256 unless sized) and gives four
	// offsets for each anchor, then two logits for each.
	FaceBoxes ID = "faceboxes"
	// YuNet takes any multiples of 32 (320x320 unless sized). For strides 8, 16
	// and 32, row by row, it gives three outputs of class scores, three of object
	// scores (both after the sigmoid), then three with four offsets for each cell.
	YuNet ID = "yunet"
	// Mask takes any multiples of 32 (160x160 unless sized) and gives, for each
	// anchor, the probability of a masked face and that of a bare one.
	Mask ID = "aizoo"
	// PFLD takes 112x112 and gives 98 points as fractions of the crop.
	PFLD ID = "pfld"
	// MBF takes 112x112 and gives an embedding of 512 values, not normalised.
	MBF ID = "mbf"
	// MFN is a smaller MBF.
	MFN ID = "mfn"
	// FASNetV2 takes 80x80 and gives three logits, of which the second is "live".
	FASNetV2 ID = "minifasnet-v2"
	// FASNetV1SE is FASNetV2's partner, for a wider crop.
	FASNetV1SE ID = "minifasnet-v1se"
)

// All lists every built-in network.
func All() []ID { return []ID{FaceBoxes, YuNet, Mask, PFLD, MBF, MFN, FASNetV2, FASNetV1SE} }

// Form is the arithmetic that networks run in.
type Form string

// The forms.
const (
	// Auto is the default: Int8, but for the networks that Library.Choose names.
	Auto Form = "auto"
	// Int8 is, for each network, the faster accurate one of Dynamic and Full.
	Int8 Form = "int8"
	// Float computes what the authors' networks do.
	Float Form = "float"
	// Half is Float's file, computed in 16 bits.
	Half Form = "fp16"
	// Dynamic has int8 weights and products, with float tensors between layers.
	Dynamic Form = "dynamic"
	// Full has int8 tensors too.
	Full Form = "full"
)

// Forms lists every form.
func Forms() []Form { return []Form{Auto, Int8, Float, Half, Dynamic, Full} }

const fingerprintLength = 12

// Weights is a short fingerprint of a built-in network's source weights, the same in
// every form. It is empty for an unknown network.
func Weights(id ID) string {
	s, err := lookUp(id)
	if err != nil {
		return ""
	}
	return s.file.SHA256[:fingerprintLength]
}

// source is where a network comes from and how it is converted.
type source struct {
	file     download.File
	read     func(path string) (*graph.Graph, error)
	input    convert.Input
	int8     Form
	accurate []Form
	// inRuns is for those whose answers feed no other network, which would magnify the error.
	inRuns bool
	// usual is the size that it most often runs at.
	usual [2]int
	// unsized is that of a fully convolutional network for which none is asked.
	unsized [2]int
	// stride divides the sides that a fully convolutional network takes; zero if its size is fixed.
	stride int
	// own is the path of a user's file, which is not fetched.
	own string
	// embedder is set by Library.lookUp, for a network that embeds.
	embedder Embedder
}

func lookUp(id ID) (source, error) {
	const (
		espressif  = "espressif/esp-dl/12c0616de145b704e1149c474b9a1e852e631d67/models/human_face_recognition/models/p4/"
		minivision = "minivision-ai/Silent-Face-Anti-Spoofing/b6d5f04ad78778917853b25c778acef6d5626d15/resources/anti_spoof_models/"
	)
	bgr := convert.Input{Mean: [3]float32{127.5, 127.5, 127.5}, Scale: 1 / 127.5}
	rgb := convert.Input{RGB: true, Mean: bgr.Mean, Scale: bgr.Scale}
	every, fine := []Form{Float, Half, Dynamic, Full}, []Form{Float, Half, Dynamic}
	embedder := source{read: fromBytes(func(file []byte) (*graph.Graph, error) { return espdl.Read(file, 112, 112) }), input: rgb, int8: Dynamic, inRuns: true, accurate: every}
	liveness := source{read: fromTorch(torch.MiniFASNet, 80, 80), input: convert.Input{Scale: 1}, int8: Dynamic, inRuns: true, accurate: fine, usual: [2]int{80, 80}}
	switch id {
	case FaceBoxes:
		return source{read: fromTorch(torch.FaceBoxes, 320, 256), input: convert.Input{Mean: [3]float32{104, 117, 123}, Scale: 1}, int8: Full, accurate: every, usual: [2]int{320, 256}, unsized: [2]int{320, 256}, stride: 32}.at(
			"cleardusk/3DDFA_V2/1b6c67601abffc1e9f248b291708aef0e43b55ae/FaceBoxes/weights/FaceBoxesProd.pth",
			"c0cb2b1e40710c0aa5fc32a8759b1496a0fe0a126c907ca0ffe35b4bd0709d09", 4072492), nil
	case YuNet:
		return source{read: fromBytes(readYuNet), input: convert.Input{Scale: 1}, int8: Full, accurate: every, usual: [2]int{96, 96}, unsized: [2]int{320, 320}, stride: 32}.at(
			"ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_320_320.onnx",
			"81dbde155e982455488235acb8ec2dec5d647edf7cf7080d33e4abb69b93a0d2", 317434), nil
	case Mask:
		return source{read: fromBytes(readMask), input: convert.Input{RGB: true, Scale: 1.0 / 255}, int8: Dynamic, accurate: fine, usual: [2]int{64, 64}, unsized: [2]int{160, 160}, stride: 32}.at(
			"AIZOOTech/FaceMaskDetection/256dc65f726cb78d82936b2c61c55a5adc2cf05d/models/face_mask_detection.tflite",
			"d2347acf155858681619bc009368f730288aa0447d2c97209be4a26d9be4e928", 4060180), nil
	case PFLD:
		return source{read: fromBytes(onnx.Read), input: bgr, int8: Dynamic, accurate: every, usual: [2]int{112, 112}}.at(
			"AnthonyF333/PFLD_GhostOne/7061b5649ffdb6e7fbb4add2372346264a160343/onnx_models/PFLD_GhostOne_112_1_opt_sim.onnx",
			"74d1a83932af79c2689d9371b21f32d014552f089985f076e832e89cb18f41e8", 2838549), nil
	case MBF:
		return embedder.at(espressif+"human_face_feat_mbf_s8_v1.espdl",
			"0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48", 3522832), nil
	case MFN:
		return embedder.at(espressif+"human_face_feat_mfn_s8_v1.espdl",
			"a90cbb14ddc731921931751581df9e5dfa32354435e5daf7cfb4a5dd47058945", 1295200), nil
	case FASNetV2:
		return liveness.at(minivision+"2.7_80x80_MiniFASNetV2.pth",
			"a5eb02e1843f19b5386b953cc4c9f011c3f985d0ee2bb9819eea9a142099bec0", 1849453), nil
	case FASNetV1SE:
		return liveness.at(minivision+"4_0_0_80x80_MiniFASNetV1SE.pth",
			"84ee1d37d96894d5e82de5a57df044ef80a58be2b218b5ed7cdfd875ec2f5990", 1856130), nil
	}
	return source{}, fmt.Errorf("there is no network %q; there are %q", id, All())
}

func (s source) at(path, sha256 string, size int64) source {
	s.file = download.File{Path: path, SHA256: sha256, Size: size}
	return s
}

// readYuNet leaves out the keypoints.
func readYuNet(file []byte) (*graph.Graph, error) {
	g, err := onnx.Read(file)
	if err != nil {
		return nil, err
	}
	g.Outputs, g.Resizable = g.Outputs[:9], true
	return g, nil
}

// readMask keeps the scores alone, less those of the last head, which cannot
// run below 160 pixels. At that size only the last pool is padded, which then
// suits every multiple of 32.
func readMask(file []byte) (*graph.Graph, error) {
	g, err := tflite.Read(file, 160, 160)
	if err != nil {
		return nil, err
	}
	heads := g.Nodes[g.Outputs[1]].In
	g.Outputs, g.Resizable = []int{g.Apply(graph.Concat, heads[:len(heads)-1]...)}, true
	return g, g.Err
}

func fromBytes(read func([]byte) (*graph.Graph, error)) func(string) (*graph.Graph, error) {
	return func(path string) (*graph.Graph, error) {
		file, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return read(file)
	}
}

func fromTorch(wire func(torch.Weights, int, int) (*graph.Graph, error), width, height int) func(string) (*graph.Graph, error) {
	return func(path string) (*graph.Graph, error) {
		weights, err := torch.Load(path)
		if err != nil {
			return nil, err
		}
		return wire(weights, width, height)
	}
}
