package models_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/inference/convert/converttest"
	"lintel/inference/models"
	"lintel/testkit"
)

func pixelGap(want, got []float32) (mean float64) {
	for i := 0; i < len(want); i += 2 {
		mean += float64(face.Point{X: want[i], Y: want[i+1]}.Distance(face.Point{X: got[i], Y: got[i+1]})) * 112 / 98
	}
	return mean
}

func liveGap(want, got []float32) float64 { return math.Abs(probability(want) - probability(got)) }

func faceBoxesGap(want, got []float32) (gap float64) {
	for i := len(want) / 6 * 4; i < len(want); i += 2 {
		gap = max(gap, liveGap(want[i:i+2], got[i:i+2]))
	}
	return gap
}

// yuNetGap compares each cell's confidence, the root of its two scores' product.
func yuNetGap(want, got []float32) (gap float64) {
	cells := len(want) / 6
	for i := range cells {
		gap = max(gap, math.Abs(math.Sqrt(float64(want[i]*want[cells+i]))-math.Sqrt(float64(got[i]*got[cells+i]))))
	}
	return gap
}

// bounds are the mean and the worst distance from float that a form may have.
type bounds map[models.Form][2]float64

func TestEveryOfferedFormStaysNearFloatOnManyFaces(t *testing.T) {
	const pictures = 60
	embedder := bounds{models.Half: {0.001, 0.002}, models.Dynamic: {0.001, 0.002}, models.Full: {0.02, 0.06}}
	liveness := bounds{models.Half: {0.005, 0.04}, models.Dynamic: {0.005, 0.04}}
	for _, c := range []struct {
		id     models.ID
		files  string
		trim   float64
		gap    func(want, got []float32) float64
		bounds bounds
	}{
		{models.FaceBoxes, "lfw/*/*.jpg", 0, faceBoxesGap, bounds{models.Half: {0.02, 0.05}, models.Dynamic: {0.06, 0.2}, models.Full: {0.06, 0.2}}},
		{models.YuNet, "lfw/*/*.jpg", 0, yuNetGap, bounds{models.Half: {0.02, 0.05}, models.Dynamic: {0.06, 0.2}, models.Full: {0.15, 0.5}}},
		{models.Mask, "lfw/*/*.jpg", 0.2, largestGap, bounds{models.Half: {0.02, 0.05}, models.Dynamic: {0.02, 0.05}}},
		{models.PFLD, "lfw/*/*.jpg", 0.23, pixelGap, bounds{models.Half: {0.2, 0.6}, models.Dynamic: {0.2, 0.6}, models.Full: {0.4, 0.8}}},
		{models.MBF, "lfw/*/*.jpg", 0.25, cosineGap, embedder},
		{models.MFN, "lfw/*/*.jpg", 0.25, cosineGap, embedder},
		{models.FASNetV2, "nuaa/*/*/*.jpg", 0, liveGap, liveness},
		{models.FASNetV1SE, "nuaa/*/*/*.jpg", 0, liveGap, liveness},
	} {
		t.Run(string(c.id), func(t *testing.T) {
			files, err := filepath.Glob(testkit.Shared(t, "datasets", c.files))
			require.NoError(t, err)
			require.Greater(t, len(files), pictures)
			offered := library(t, models.Auto).Accurate(c.id)
			require.NotEqual(t, models.Float, library(t, models.Auto).Choice(c.id).Form, "the default must be int8")

			exact := load(t, c.id, models.Float)
			var inputs [pictures][]byte
			var want [pictures][]float32
			for i := range pictures {
				inputs[i] = picture(t, files[i*len(files)/pictures], c.trim, exact).Pix
				want[i] = converttest.Run(t, exact, inputs[i])
			}
			for _, form := range offered {
				if form == models.Float || form == models.Half && !hasHalf(t) {
					continue
				}
				network := load(t, c.id, form)
				var mean, worst float64
				for i := range pictures {
					gap := c.gap(want[i], converttest.Run(t, network, inputs[i]))
					mean, worst = mean+gap/pictures, max(worst, gap)
				}
				t.Logf("%s: mean %.2g, worst %.2g", form, mean, worst)
				assert.Positive(t, mean, form)
				assert.Less(t, mean, c.bounds[form][0], form)
				assert.Less(t, worst, c.bounds[form][1], form)
			}
		})
	}
}

// hasHalf reports whether this processor has fp16 arithmetic.
func hasHalf(t *testing.T) bool {
	network, err := library(t, models.Half).Load(t.Context(), models.YuNet)
	if err != nil {
		return false
	}
	defer network.Close()
	return network.Accelerated()
}

func TestAChoiceHoldsOnlyWhereItIsOffered(t *testing.T) {
	choices := map[models.ID]models.Choice{models.PFLD: {Form: models.Full, Threads: 2}, models.FASNetV2: {Form: models.Full, Threads: 2}}
	auto, pinned := library(t, ""), library(t, models.Int8)
	auto.Choose(choices)
	pinned.Choose(choices)
	usual := models.Choice{Form: models.Dynamic, Threads: 1}
	require.Equal(t, choices[models.PFLD], auto.Choice(models.PFLD))
	require.Equal(t, usual, auto.Choice(models.FASNetV2))
	require.Equal(t, usual, auto.Choice(models.MBF))
	require.Equal(t, usual, pinned.Choice(models.PFLD))
}

func FuzzParseShape(f *testing.F) {
	for _, seed := range []string{"mbf", "faceboxes-416x320", "minifasnet-v2-80x80", "yunet-0x0", "pfld-64x64", "../mbf", "yunet-99999999999999999999x32"} {
		f.Add(seed)
	}
	l, err := models.Open(f.Context(), models.Options{CacheDir: testkit.CacheDir()})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		if shape, err := l.ParseShape(text); err == nil {
			require.Contains(t, models.All(), shape.ID)
			require.True(t, shape.Width >= 32 && shape.Width <= models.MaxSide)
			again, err := l.ParseShape(shape.String())
			require.NoError(t, err)
			require.Equal(t, shape, again)
		}
	})
}
