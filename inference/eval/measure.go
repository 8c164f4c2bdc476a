package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
)

// Runner runs the product's own pipeline over data sets.
type Runner struct {
	Engines *inference.Pool
	// Progress is told how many pictures there are, and returns what to call after each.
	Progress func(pictures int) (step func())
}

// PairsReport is the outcome of a pairs protocol.
type PairsReport struct {
	Pairs    int `json:"pairs"`
	Pictures int `json:"pictures"`
	// NoFace counts the pictures in which no face was found. Their pairs are errors.
	NoFace   int     `json:"no_face"`
	Accuracy float64 `json:"accuracy"`
}

// Pairs measures verification on dir/pairs.txt.
func (r Runner) Pairs(ctx context.Context, dir string) (PairsReport, error) {
	pairs, err := ReadPairs(dir)
	if err != nil {
		return PairsReport{}, err
	}
	var files []string
	for _, p := range pairs {
		files = append(files, p.A, p.B)
	}
	slices.Sort(files)
	files = slices.Compact(files)

	samples := map[string]*face.Sample{}
	report, step := PairsReport{Pairs: len(pairs), Pictures: len(files)}, r.Progress(len(files))
	err = inference.Map(ctx, r.Engines, files, centralFace, func(file string, sample *face.Sample) error {
		if samples[file] = sample; sample == nil {
			report.NoFace++
		}
		step()
		return nil
	})
	if err != nil {
		return PairsReport{}, err
	}
	trials := make([]Trial, len(pairs))
	for i, p := range pairs {
		trials[i] = Missed(p.Same)
		if a, b := samples[p.A], samples[p.B]; a != nil && b != nil {
			trials[i].Score = a.Embedding.Cosine(b.Embedding)
		}
	}
	report.Accuracy = Accuracy(trials)
	return report, nil
}

// centralFace embeds the face that data sets label: the one nearest the centre.
// It is nil if there is none.
func centralFace(engine *inference.Engine, file string) (*face.Sample, error) {
	picture, err := photo.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	still, err := engine.Survey(picture)
	if err != nil || len(still.Views) == 0 {
		return nil, err
	}
	centre := still.Picture.Bounds().Centre()
	view := slices.MinFunc(still.Views, func(a, b *inference.View) int {
		return cmp.Compare(a.Box.Centre().Distance(centre), b.Box.Centre().Distance(centre))
	})
	err = engine.Embed(view)
	sample := view.Sample // a copy, so that the crop is not kept
	return &sample, err
}
