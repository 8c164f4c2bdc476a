package models

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lintel/face"
	"lintel/inference/convert"
	"lintel/inference/litert"
	"lintel/inference/models/fit"
	"lintel/inference/raster"
)

// Limits on a user's embedder.
const (
	maxFileSize        = 512 << 20
	maxFLOPs           = 50e9
	minValues          = 32
	maxValues          = 4096
	quantisationSample = 60
	// Int8 is used only if no face's embedding moves further than this, as 1 - cosine.
	maxQuantisationError = 0.01
)

// Candidate is a user's embedder that has been read, and awaits its thresholds.
type Candidate struct {
	card
	file    []byte
	network convert.Network
}

// Face is an aligned crop of a known person.
type Face struct {
	Person string
	Crop   face.Image
}

// Added is what Add found.
type Added struct {
	Name ID `json:"name"`
	Embedder
	Form Form `json:"form"`
	// QuantisationError is the largest 1 - cosine between int8 and float.
	QuantisationError float32 `json:"quantisation_error"`
	fit.Evidence
}

// Examine reads an ONNX or TFLite embedder that is to be called id. side is
// that of its input, or zero for the one in the file.
func (s Shelf) Examine(id ID, path string, input convert.Input, side int) (*Candidate, error) {
	if err := s.vacant(id); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is not a file of at most %d MB", path, maxFileSize>>20)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	g, err := readEmbedder(file, side)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	network := convert.Network{Graph: g, Input: input}
	switch _, flops := network.Cost(); {
	case len(g.Outputs) != 1 || !g.Shape(g.Outputs[0]).Vector() || g.Shape(g.Outputs[0]).C < minValues || g.Shape(g.Outputs[0]).C > maxValues:
		return nil, fmt.Errorf("%s is not an embedder: it must have one output, a vector of %d to %d values", path, minValues, maxValues)
	case g.Shape(0).H != g.Shape(0).W:
		return nil, fmt.Errorf("%s takes %dx%d pixels, and aligned faces are square", path, g.Shape(0).W, g.Shape(0).H)
	case flops > maxFLOPs:
		return nil, fmt.Errorf("%s needs %.0f GFLOPs for a face, and %.0f is the limit", path, float64(flops)/1e9, maxFLOPs/1e9)
	}
	return &Candidate{card{Embedder: Embedder{ID: id, Side: g.Shape(0).W}, SHA256: digest(file), Input: input}, file, network}, nil
}

// Add quantises a candidate, sets its scale by comparing it with MBF on faces,
// and puts it on the shelf. It calls step after each face.
func (l *Library) Add(ctx context.Context, c *Candidate, faces []Face, step func()) (Added, error) {
	reference, err := l.Load(ctx, MBF)
	if err != nil {
		return Added{}, err
	}
	defer reference.Close()
	added := Added{Name: c.ID}
	network, err := l.quantise(c, faces, &added)
	if err != nil {
		return Added{}, err
	}
	defer network.Close()

	var sound, spoilt []fit.Observation
	for i, f := range faces {
		o, err := observe(f, reference, network)
		if sound = append(sound, o); err == nil && i < quantisationSample {
			o, err = observe(Face{f.Person, spoil(f.Crop, i)}, reference, network)
			spoilt = append(spoilt, o)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return Added{}, err
		}
		step()
	}
	if c.Scale, added.Evidence, err = fit.Scale(sound); err != nil {
		return Added{}, err
	}
	if toOwn, ok := fit.Length(slices.Concat(sound[:len(spoilt)], spoilt)); ok {
		usual := builtInEmbedder(MBF).Lengths
		c.Lengths = Lengths{Usual: toOwn(usual.Usual), Faint: toOwn(usual.Faint)}
	}
	added.Embedder, c.Form = c.Embedder, added.Form
	return added, l.options.Shelf.put(c.card, c.file)
}

// quantise returns the candidate in int8 if that answers as float does, and otherwise in float.
func (l *Library) quantise(c *Candidate, faces []Face, added *Added) (*litert.Network, error) {
	compile := func(write func() ([]byte, error)) (*litert.Network, error) {
		model, err := write()
		if err != nil {
			return nil, fmt.Errorf("convert %s: %w", c.ID, err)
		}
		return l.runtime.LoadBytes(model, litert.Options{Threads: l.options.Threads})
	}
	exact, err := compile(c.network.Float)
	if err != nil {
		return nil, err
	}
	quantised, err := compile(c.network.Dynamic)
	for i := 0; err == nil && i < min(len(faces), quantisationSample); i++ {
		var o fit.Observation
		o, err = observe(faces[i], exact, quantised)
		added.QuantisationError = max(added.QuantisationError, 1-face.Unit(o.Reference).Cosine(face.Unit(o.Own)))
	}
	if err == nil && added.QuantisationError <= maxQuantisationError {
		added.Form = Dynamic
		exact.Close()
		return quantised, nil
	}
	if quantised != nil {
		quantised.Close()
	}
	if added.Form = Float; err != nil {
		exact.Close()
		return nil, err
	}
	return exact, nil
}

func observe(f Face, reference, own *litert.Network) (fit.Observation, error) {
	var outputs [2][]float32
	for i, network := range []*litert.Network{reference, own} {
		width, height := network.Size()
		Feed(face.Image{Width: width, Height: height, Pix: network.Pixels()}, f.Crop)
		if err := network.Run(); err != nil {
			return fit.Observation{}, err
		}
		outputs[i] = slices.Clone(network.Output(0))
	}
	return fit.Observation{Person: f.Person, Reference: outputs[0], Own: outputs[1]}, nil
}

// Feed fills an embedder's input with an aligned crop.
func Feed(input, crop face.Image) {
	if input.Width == crop.Width && input.Height == crop.Height {
		copy(input.Pix, crop.Pix)
		return
	}
	raster.WarpSmooth(input, crop, raster.Stretch(crop.Bounds(), input.Width, input.Height))
}

// spoil makes of a crop what an embedder should answer faintly to: by turns a
// smear, and a face on its side.
func spoil(crop face.Image, i int) face.Image {
	if i%2 == 0 {
		turned, _ := raster.Turn(crop)
		return turned
	}
	const smearSide = 10
	smear := face.NewImage(smearSide, smearSide)
	Feed(smear, crop)
	return smear
}
