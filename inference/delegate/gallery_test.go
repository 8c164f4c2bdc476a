package delegate_test

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
	"lintel/inference/models"
	"lintel/testkit"
)

func TestAGalleryStaysValidWhicheverFormWins(t *testing.T) {
	const people = 50
	library, err := models.Open(t.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(t, "mirror")})
	require.NoError(t, err)
	seconds, err := filepath.Glob(testkit.Shared(t, "datasets/lfw/*/*_0002.jpg"))
	require.NoError(t, err)
	var enrolled, visiting []face.Image
	for _, second := range seconds {
		if a, err := photo.Read(second[:len(second)-len("2.jpg")] + "1.jpg"); err == nil && len(enrolled) < people {
			b, err := photo.Read(second)
			require.NoError(t, err)
			enrolled, visiting = append(enrolled, a), append(visiting, b)
		} else if len(enrolled) == people {
			break
		}
	}
	require.Len(t, enrolled, people)

	// Every network that may take the form does so, from the detector to the embedder.
	embed := func(form models.Form, pictures []face.Image) (samples []face.Sample) {
		choices := map[models.ID]models.Choice{}
		for _, id := range library.Networks() {
			choices[id] = models.Choice{Form: form}
		}
		library.Choose(choices)
		engine := inference.NewEngine(t.Context(), library, inference.Options{})
		defer engine.Close()
		for _, picture := range pictures {
			still, err := engine.Survey(picture)
			require.NoError(t, err)
			off := func(v *inference.View) float32 { return v.Box.Centre().Distance(picture.Bounds().Centre()) }
			view := slices.MinFunc(still.Views, func(a, b *inference.View) int { return cmp.Compare(off(a), off(b)) })
			require.NoError(t, engine.Embed(view))
			samples = append(samples, view.Sample)
		}
		return samples
	}
	gallery, usual := embed("", enrolled), embed("", visiting)
	for _, form := range []models.Form{"", models.Float, models.Full} {
		var named, drift, strangers float64
		for i, probe := range embed(form, visiting) {
			for k, template := range gallery {
				result := match.Verify(match.Standard, template, probe)
				require.False(t, i != k && result.Within(0), "%s names a stranger", form)
				change := float64(result.Score - match.Verify(match.Standard, template, usual[i]).Score)
				if drift += math.Abs(change) / people / people; i != k {
					strangers += change / people / (people - 1)
				} else if result.Within(0) {
					named++
				}
			}
		}
		t.Logf("%q: %.0f of %d named; scores move by %.4f, and strangers' mean by %+.4f", form, named, people, drift, strangers)
		require.Greater(t, named, 0.85*people)
		require.Less(t, drift, 0.02)
		require.Less(t, strangers, 0.005)
	}
}
