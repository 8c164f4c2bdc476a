package scale

import (
	"encoding/gob"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/models"
	"lintel/testkit"
)

// portrait is the face of one picture of a data set.
type portrait struct {
	Person, File string
	face.Sample
}

// portraits embeds the pictures of LFW and MFR2 that show one usable face. It keeps them for the next run.
func portraits(b *testing.B) (all []portrait) {
	library, err := models.Open(b.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(b, "mirror"), Threads: 1})
	require.NoError(b, err)
	defer library.Close()
	kept := filepath.Join(testkit.CacheDir(), "..", "portraits-"+library.Embedder().Weights)
	if file, err := os.Open(kept); err == nil {
		defer file.Close()
		require.NoError(b, gob.NewDecoder(file).Decode(&all), "delete %s", kept)
		return all
	}
	require.NoError(b, library.Prepare(b.Context(), library.Networks()...))
	pool := inference.NewPool(b.Context(), library, inference.Options{Detector: models.FaceBoxes}, runtime.NumCPU())
	defer pool.Close()
	files := append(glob(b, "lfw/*/*.jpg"), glob(b, "mfr2/*/*.png")...)
	require.NoError(b, inference.Map(b.Context(), pool, files, func(e *inference.Engine, file string) (*inference.View, error) {
		picture, err := photo.Read(file)
		if err != nil {
			return nil, err
		}
		still, err := e.Survey(picture)
		if err != nil || len(still.Views) != 1 {
			return nil, err
		}
		return still.Views[0], e.Embed(still.Views[0])
	}, func(file string, v *inference.View) error {
		if v != nil {
			all = append(all, portrait{filepath.Base(filepath.Dir(file)), file, v.Sample})
		}
		return nil
	}))
	file, err := os.Create(kept)
	require.NoError(b, err)
	require.NoError(b, gob.NewEncoder(file).Encode(all))
	require.NoError(b, file.Close())
	return all
}

func glob(b *testing.B, pattern string) []string {
	files, err := filepath.Glob(testkit.Shared(b, "datasets", pattern))
	require.NoError(b, err)
	require.NotEmpty(b, files, pattern)
	return files
}

// crowd makes up people, as no data set at hand has 100,000.
type crowd struct {
	*rand.Rand
	parents []portrait
}

// split sets a third of the people aside to be the crowd's parents.
func split(all []portrait) (c crowd, others []portrait) {
	c.Rand = rand.New(rand.NewPCG(1, 2))
	seen := map[string]int{}
	for _, p := range all {
		if crc32.ChecksumIEEE([]byte(p.Person))%3 != 0 {
			others = append(others, p)
		} else if seen[p.Person]++; seen[p.Person] <= 3 {
			c.parents = append(c.parents, p)
		}
	}
	return c, others
}

// next takes after one parent, whose traits it has, and varies as real faces do:
// by a sum of other parents with random weights.
func (c crowd) next() face.Sample {
	const likeness, others = 0.85, 32
	s := c.parents[c.IntN(len(c.parents))].Sample
	sum := make([]float32, len(s.Embedding))
	add := func(e face.Embedding, weight float64) {
		for i, x := range e {
			sum[i] += float32(weight) * x
		}
	}
	add(s.Embedding, likeness)
	for range others {
		add(c.parents[c.IntN(len(c.parents))].Embedding, c.NormFloat64()*math.Sqrt((1-likeness*likeness)/others))
	}
	s.Embedding = face.Unit(sum)
	return s
}
