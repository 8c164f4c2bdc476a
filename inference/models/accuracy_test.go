package models_test

import (
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"

	"lintel/face"
	"lintel/inference/convert/converttest"
	"lintel/inference/litert"
	"lintel/inference/models"
	"lintel/testkit"
)

func library(tb testing.TB, form models.Form) *models.Library {
	tb.Helper()
	l, err := models.Open(tb.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(tb, "mirror"), Form: form})
	require.NoError(tb, err)
	tb.Cleanup(l.Close)
	return l
}

func load(tb testing.TB, id models.ID, form models.Form) *litert.Network {
	tb.Helper()
	network, err := library(tb, form).Load(tb.Context(), id)
	require.NoError(tb, err)
	tb.Cleanup(network.Close)
	return network
}

// picture reads a file, trims a share of each side, and stretches it to a network's size.
func picture(t *testing.T, path string, trim float64, network *litert.Network) face.Image {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	source, _, err := image.Decode(file)
	require.NoError(t, err)
	out := face.NewImage(network.Size())
	scaled := image.NewRGBA(image.Rect(0, 0, out.Width, out.Height))
	draw.ApproxBiLinear.Scale(scaled, scaled.Rect, source, source.Bounds().Inset(int(trim*float64(source.Bounds().Dy()))), draw.Src, nil)
	for i := range out.Pix {
		out.Pix[i] = scaled.Pix[i/3*4+2-i%3]
	}
	return out
}

// probability is the softmax of the second class: a face, or a live one.
func probability(logits []float32) float64 {
	var sum float64
	for _, l := range logits {
		sum += math.Exp(float64(l - logits[1]))
	}
	return 1 / sum
}

func largestGap(want, got []float32) (gap float64) {
	for i := range want {
		gap = max(gap, math.Abs(float64(want[i]-got[i])))
	}
	return gap
}

func cosineGap(want, got []float32) float64 {
	return 1 - float64(face.Unit(want).Cosine(face.Unit(got)))
}

type reference struct {
	Input   string
	Anchors int
	Top     []struct {
		Anchor  int
		Score   float64
		Offsets []float32
	}
	Output, Logits []float32
	Embedding      []float32 `json:"unit_embedding"`
}

// gap is how far a network's last outputs are from the reference, in docs/models.md's measure.
func (r reference) gap(t *testing.T, network *litert.Network) (gap float64) {
	got := network.Output(0)
	if r.Top == nil {
		want := slices.Concat(r.Output, r.Logits, r.Embedding)
		require.Len(t, got, len(want))
		if r.Embedding != nil {
			return cosineGap(want, got)
		}
		return largestGap(want, got)
	}
	require.Len(t, got, 4*r.Anchors)
	require.Len(t, network.Output(1), 2*r.Anchors)
	for _, top := range r.Top {
		gap = max(gap, largestGap(top.Offsets, got[4*top.Anchor:]), math.Abs(top.Score-probability(network.Output(1)[2*top.Anchor:][:2])))
	}
	return gap
}

func TestNetworksMatchTheReference(t *testing.T) {
	content, err := os.ReadFile(testkit.Shared(t, "reference/outputs.json"))
	require.NoError(t, err)
	var references map[string]reference
	require.NoError(t, json.Unmarshal(content, &references))

	for _, c := range []struct {
		id                   models.ID
		key                  string
		float, dynamic, full float64
	}{
		{models.FaceBoxes, "faceboxes", 1e-4, 0.1, 0.2},
		{models.PFLD, "pfld", 1e-4, 0.008, 0.015},
		{models.MBF, "mobilefacenet_mbf", 1e-5, 0.001, 0.04},
		{models.MFN, "mobilefacenet_mfn", 1e-5, 0.001, 0.04},
		{models.FASNetV2, "minifasnet_v2", 1e-4, 0.15, 0.6},
		{models.FASNetV1SE, "minifasnet_v1se", 1e-4, 0.15, 0.6},
	} {
		for form, tolerance := range map[models.Form]float64{models.Float: c.float, models.Dynamic: c.dynamic, models.Full: c.full} {
			t.Run(fmt.Sprint(c.id, "/", form), func(t *testing.T) {
				network, want := load(t, c.id, form), references[c.key]
				require.True(t, network.Accelerated())
				converttest.Run(t, network, picture(t, testkit.Shared(t, "reference", want.Input), 0, network).Pix)
				gap := want.gap(t, network)
				t.Logf("gap %.2g", gap)
				require.Less(t, gap, tolerance)
			})
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, id := range models.All() {
		for _, form := range []models.Form{models.Float, models.Dynamic, models.Full} {
			b.Run(fmt.Sprint(id, "/", form), func(b *testing.B) {
				network := load(b, id, form)
				converttest.Run(b, network, converttest.Seeded(1).Picture(network.Size()).Pix)
				for b.Loop() {
					require.NoError(b, network.Run())
				}
			})
		}
	}
}

func BenchmarkStart(b *testing.B) {
	ids := []models.ID{models.FaceBoxes, models.PFLD, models.MBF, models.FASNetV2, models.FASNetV1SE}
	require.NoError(b, library(b, models.Int8).Prepare(b.Context(), ids...))
	for b.Loop() {
		l := library(b, models.Int8)
		for _, id := range ids {
			network, err := l.Load(b.Context(), id)
			require.NoError(b, err)
			require.NoError(b, network.Run())
			network.Close()
		}
	}
}
