package delegate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"lintel/inference/models"
	"lintel/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == ChildCommand {
		if err := Child(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// openLibrary shares the tests' runtime and models, and keeps its timings to itself.
func openLibrary(t *testing.T) *models.Library {
	t.Helper()
	options := models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(t, "mirror")}
	shared, err := models.Open(t.Context(), options)
	require.NoError(t, err)
	require.NoError(t, shared.Prepare(t.Context(), models.YuNet))
	entries, err := os.ReadDir(options.CacheDir)
	require.NoError(t, err)
	options.CacheDir = t.TempDir()
	for _, entry := range entries {
		if entry.Name() != "timings" {
			require.NoError(t, os.Symlink(filepath.Join(testkit.CacheDir(), entry.Name()), filepath.Join(options.CacheDir, entry.Name())))
		}
	}
	library, err := models.Open(t.Context(), options)
	require.NoError(t, err)
	return library
}

func newRunner(t *testing.T, options Options) *Runner {
	r := NewRunner(t.Context(), openLibrary(t), options)
	t.Cleanup(r.Close)
	return r
}

// delegated runs a network often enough for its size to recur, and returns the delegate's answer and float's.
func delegated(t *testing.T, r *Runner, shape models.Shape) (done bool, got, want []float32) {
	t.Helper()
	n, err := r.library.LoadAs(t.Context(), shape, models.Choice{Form: models.Float})
	require.NoError(t, err)
	defer n.Close()
	copy(n.Pixels(), Drawing(shape.Width, shape.Height, 0.8, 7).Pix)
	for i := 0; i < recurring && !done; i++ {
		done = r.Run(shape, n)
	}
	outputs := func() (all []float32) {
		for i := range n.Outputs() {
			all = append(all, n.Output(i)...)
		}
		return all
	}
	got = outputs()
	require.NoError(t, n.Run())
	return done, got, outputs()
}

func placementOf(t *testing.T, r *Runner, shape models.Shape) Placement {
	t.Helper()
	for _, p := range r.Placements() {
		if p.Shape == shape {
			return p
		}
	}
	require.Fail(t, "it is not placed", shape)
	return Placement{}
}
