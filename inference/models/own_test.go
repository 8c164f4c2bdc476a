package models_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/convert"
	"lintel/inference/convert/converttest"
	"lintel/inference/convert/graph"
	"lintel/inference/convert/tflite"
	"lintel/inference/models"
	"lintel/testkit"
)

// smallModel writes a TFLite file that gives a vector.
func smallModel(t *testing.T, width, height, values int) string {
	g := graph.New(graph.Shape{H: height, W: width, C: 3})
	g.Outputs = []int{converttest.Seeded(1).Conv(g, g.Apply(graph.Mean, 0), values, 1, graph.Square(1, 1, 0))}
	model, err := tflite.Write(g)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "small.tflite")
	require.NoError(t, os.WriteFile(path, model, 0o600))
	return path
}

func TestExamineRefusesWhatIsNoEmbedder(t *testing.T) {
	shelf, good := models.Shelf(t.TempDir()), smallModel(t, 64, 64, 128)
	_, err := shelf.Examine("mine", good, convert.Input{Scale: 1}, 0)
	require.NoError(t, err)
	for cause, c := range map[string]struct {
		id   models.ID
		path string
	}{
		"lower-case letters": {"../mine", good},
		"built-in":           {models.MFN, good},
		"is not a file":      {"mine", t.TempDir()},
		"it is not TFLite":   {"mine", "own_test.go"},
		"a vector of 32":     {"mine", smallModel(t, 64, 64, 3)},
		"faces are square":   {"mine", smallModel(t, 96, 112, 128)},
	} {
		_, err := shelf.Examine(c.id, c.path, convert.Input{Scale: 1}, 0)
		require.ErrorContains(t, err, cause)
	}
}

func TestADamagedShelfIsRefused(t *testing.T) {
	shelf := t.TempDir()
	open := func(card string) (*models.Library, error) {
		require.NoError(t, os.WriteFile(filepath.Join(shelf, "mine.json"), []byte(card), 0o600))
		return models.Open(t.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: t.TempDir(), Shelf: models.Shelf(shelf), Embedder: "mine"})
	}
	for _, card := range []string{"", `{"side": 64}`} {
		_, err := open(card)
		require.ErrorContains(t, err, "mine.json is damaged")
	}
	require.NoError(t, os.Rename(smallModel(t, 64, 64, 128), filepath.Join(shelf, "mine.weights")))
	l, err := open(`{"side": 64, "scale": {"stretch": 0.2}, "form": "dynamic", "sha256": "` + strings.Repeat("0", 64) + `"}`)
	require.NoError(t, err)
	require.ErrorContains(t, l.Prepare(t.Context(), "mine"), "mine.weights is damaged")
	require.EqualValues(t, 1, l.Embedder().Lengths.Clarity(0.3), "its length says nothing")

	_, err = models.Open(t.Context(), models.Options{CacheDir: testkit.CacheDir(), Embedder: models.PFLD})
	require.ErrorContains(t, err, `no embedder "pfld"`)
}
