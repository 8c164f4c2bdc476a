package updates

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/gallery"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
	"lintel/inference/models"
	"lintel/store"
	"lintel/testkit"
)

func newEngine(t *testing.T) *inference.Engine {
	library, err := models.Open(t.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(t, "mirror")})
	require.NoError(t, err)
	t.Cleanup(library.Close)
	e := inference.NewEngine(t.Context(), library, inference.Options{})
	t.Cleanup(e.Close)
	return e
}

// blind has those networks run without an error, on a black picture.
func blind(e *inference.Engine, ids ...models.ID) {
	e.Tap = func(id models.ID, input face.Image) {
		for _, blinded := range ids {
			if id == blinded {
				clear(input.Pix)
			}
		}
	}
}

func TestDrawingsShowANetworkThatRunsButCannotSee(t *testing.T) {
	e := newEngine(t)
	require.NoError(t, RecogniseDrawings(e))
	blind(e, models.MBF)
	require.ErrorContains(t, RecogniseDrawings(e), "against itself")
	blind(e, models.FaceBoxes, models.YuNet)
	require.ErrorIs(t, RecogniseDrawings(e), errNotFound)
}

func TestEnrolledFacesShowAnyBreakInTheChain(t *testing.T) {
	e := newEngine(t)
	people, err := store.OpenPeople(t.TempDir())
	require.NoError(t, err)
	defer people.Close()
	g, err := gallery.Load(people, match.Strict)
	require.NoError(t, err)
	portraits := map[string]face.Image{}
	for _, name := range []string{"A", "B", "C", "D", "E"} {
		files, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "datasets", "clip_people", name), "*"))
		picture, err := photo.Read(files[0])
		require.NoError(t, err)
		view, err := e.Portrait(picture, 0, inference.EnrolLimits())
		require.NoError(t, err)
		_, err = g.Enrol(gallery.Enrolment{Name: name, Views: []gallery.View{{Sample: view.Sample, Crop: view.Crop}}})
		require.NoError(t, err)
		person, _ := g.Named(name)
		portraits[person.ID] = view.Crop
		require.NoError(t, RecogniseEnrolled(e, g.Search, map[string]face.Image{person.ID: view.Crop}), name)
	}

	require.Error(t, RecogniseEnrolled(e, func(face.Sample) gallery.Result { return gallery.Result{} }, portraits))
	for _, id := range []models.ID{models.FaceBoxes, models.MBF} {
		blind(e, id)
		require.ErrorContains(t, RecogniseEnrolled(e, g.Search, portraits), "nobody is recognised", id)
	}
}
