package fit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
	"lintel/inference/models/fit"
)

const dimensions = 256

// crowd is two views of each person. A model that keeps a quarter of the
// reference's dimensions has twice the spread between strangers.
func crowd(seed uint64, people, kept int) (faces []fit.Observation) {
	random := rand.New(rand.NewPCG(seed, 0))
	near := func(centre []float32, noise float64) []float32 {
		v := slices.Clone(centre)
		for i := range v {
			v[i] += float32(noise * random.NormFloat64())
		}
		return v
	}
	for p := range people {
		identity := near(make([]float32, dimensions), 1)
		for range 2 {
			view := near(identity, 0.4)
			faces = append(faces, fit.Observation{Person: strconv.Itoa(p), Reference: view, Own: view[:kept]})
		}
	}
	return faces
}

func TestAManyPersonFitIsNearTheTruth(t *testing.T) {
	scale, evidence, err := fit.Scale(crowd(1, 400, dimensions/4))
	require.NoError(t, err)
	require.InDelta(t, 2.2, 1+scale.Stretch, 0.1)
	require.Equal(t, 400, evidence.People)
	require.Greater(t, evidence.Recall, float32(0.9))
}

func TestASmallSampleIsNeverLenient(t *testing.T) {
	for seed := range uint64(100) {
		scale, _, err := fit.Scale(crowd(seed, fit.MinPeople, dimensions/4))
		require.NoError(t, err)
		require.Less(t, scale.Score(float32(math.Tanh(2*0.45))), float32(math.Tanh(0.45)))
	}
}

func TestNoScaleAsksForLessThanTheReference(t *testing.T) {
	faces := crowd(1, fit.MinPeople, dimensions/2)
	for i, f := range faces {
		faces[i].Reference, faces[i].Own = f.Own, f.Reference
	}
	scale, _, err := fit.Scale(faces)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		cosine := rapid.Float32Range(0, 1).Draw(t, "cosine")
		require.LessOrEqual(t, scale.Score(cosine), cosine)
	})
}

func TestBlindModelsAreRefused(t *testing.T) {
	others := crowd(2, 4*fit.MinPeople, dimensions)
	for name, output := range map[string]func(i int) []float32{
		"constant":     func(int) []float32 { return []float32{1, 2, 3} },
		"zero":         func(int) []float32 { return []float32{0, 0, 0} },
		"not a number": func(int) []float32 { return []float32{float32(math.NaN()), 1} },
		"noise":        func(i int) []float32 { return others[2*i].Own },
		"two kinds":    func(i int) []float32 { return others[i/2%2*2].Own },
	} {
		faces := crowd(1, fit.MinPeople, dimensions)
		for i := range faces {
			faces[i].Own = output(i)
		}
		_, _, err := fit.Scale(faces)
		require.ErrorIs(t, err, fit.ErrBlind, name)
	}
}

func TestPoorSamplesAreRefused(t *testing.T) {
	changed := func(change func(faces []fit.Observation, i int)) []fit.Observation {
		faces := crowd(1, fit.MinPeople, dimensions)
		for i := range faces {
			change(faces, i)
		}
		return faces
	}
	for name, faces := range map[string][]fit.Observation{
		"nobody":                 nil,
		"too few":                crowd(1, fit.MinPeople-1, dimensions),
		"copies of each photo":   changed(func(f []fit.Observation, i int) { f[i] = f[i/2*2] }),
		"one person, many names": changed(func(f []fit.Observation, i int) { f[i].Reference = f[i%2].Reference }),
	} {
		_, _, err := fit.Scale(faces)
		require.ErrorContains(t, err, "need at least 30", name)
	}
	_, _, err := fit.Scale(changed(func(f []fit.Observation, i int) { f[i].Person = strconv.Itoa(i % fit.MinPeople) }))
	require.ErrorContains(t, err, "a folder of their own")
}

func TestLengthIsBelievedOnlyIfItFollowsTheReference(t *testing.T) {
	measure := func(own func(reference float32) float32) (func(float32) float32, bool) {
		var faces []fit.Observation
		for i := range 40 {
			length := 4 + float32(i)/10
			faces = append(faces, fit.Observation{Reference: face.Embedding{length}, Own: face.Embedding{own(length)}})
		}
		return fit.Length(faces)
	}
	toOwn, ok := measure(func(l float32) float32 { return 3*l + 2 })
	require.True(t, ok)
	require.InDelta(t, 26, toOwn(8), 1e-3)
	for name, own := range map[string]func(float32) float32{
		"normalised": func(l float32) float32 { return 1 + l/1e5 },
		"contrary":   func(l float32) float32 { return 20 - l },
		"unrelated":  func(l float32) float32 { return 5 + float32(math.Sin(100*float64(l))) },
	} {
		_, ok := measure(own)
		require.False(t, ok, name)
	}
}
