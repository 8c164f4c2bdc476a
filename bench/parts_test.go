//go:build bench

package bench

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/match"
	"lintel/inference/models"
	"lintel/testkit"
)

// No command embeds or searches and does nothing else, so these rows call the packages that the programs are built from.

func openLibrary(t *testing.T) *models.Library {
	// Sharing the programs' cache would share the runtime's pages, and flatter their memory.
	library, err := models.Open(t.Context(), models.Options{CacheDir: inRepository(".cache/bench/parts"), Mirror: testkit.Shared(t, "mirror")})
	require.NoError(t, err)
	return library
}

func newEngine(t *testing.T) *inference.Engine {
	engine := inference.NewEngine(t.Context(), openLibrary(t), inference.Options{})
	t.Cleanup(engine.Close)
	return engine
}

// timeEach gives this process's CPU time for each item, once warm, on the peer's core.
func timeEach[T any](t *testing.T, items []T, work func(int, T)) float64 {
	runtime.GC()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	number, _ := strconv.Atoi(core)
	one.Set(number)
	require.NoError(t, unix.SchedGetaffinity(0, &all))
	require.NoError(t, unix.SchedSetaffinity(0, &one))
	defer func() { require.NoError(t, unix.SchedSetaffinity(0, &all)) }()

	work(0, items[0])
	start := testkit.ProcessorTime(t, os.Getpid())
	for i, item := range items {
		work(i, item)
	}
	return milliseconds(testkit.ProcessorTime(t, os.Getpid())-start) / float64(len(items))
}

// twoViews returns two different photos' views of each of that many people, one after the other.
func (s site) twoViews(engine *inference.Engine, set string, people int, second func(*inference.View) bool) (views []*inference.View) {
	for _, folder := range s.glob(set + "/*") {
		files, _ := filepath.Glob(folder + "/*")
		if len(files) < 2 || len(views) == 2*people {
			continue
		}
		var pair [2]*inference.View
		for _, file := range files[:min(len(files), 6)] {
			picture, err := photo.Read(file)
			require.NoError(s, err)
			switch view, err := engine.Portrait(picture, 0, inference.MatchLimits(48)); {
			case err != nil:
			case pair[0] == nil && !view.Traits.Masked:
				pair[0] = view
			case second(view):
				pair[1] = view
			}
			if pair[0] != nil && pair[1] != nil {
				views = append(views, pair[:]...)
				break
			}
		}
	}
	require.Len(s, views, 2*people)
	return views
}

func anyView(*inference.View) bool { return true }

func (s site) write(name string, data []byte) string {
	require.NoError(s, os.WriteFile(filepath.Join(s.dir, name), data, 0o600))
	return name
}

func TestEmbed(t *testing.T) {
	s, engine := site{t, t.TempDir(), core}, newEngine(t)
	views := s.twoViews(engine, "lfw", 100, anyView)
	var crops []byte
	for _, v := range views {
		crops = append(crops, v.Crop.Pix...)
	}
	file := s.write("crops", crops)
	// Each side must find nearly every crop more like its partner than like the next person.
	check := func(withNext []float32) {
		right := 0
		for i := 0; i+1 < len(withNext); i += 2 {
			if withNext[i] > withNext[i+1]+0.1 {
				right++
			}
		}
		require.Greater(t, right, 90)
	}
	ms := inTurns(15, func() float64 {
		embeddings, withNext := make([]face.Embedding, len(views)), make([]float32, len(views)-1)
		ms := timeEach(t, views, func(i int, v *inference.View) {
			sample, _, _ := engine.EmbedCrop(v.Crop)
			embeddings[i] = sample.Embedding
		})
		for i := range withNext {
			withNext[i] = embeddings[i].Cosine(embeddings[i+1])
		}
		check(withNext)
		return ms
	}, func() float64 {
		a := s.ask("tuned", "embed", file)
		check(a.Scores)
		return a.MS
	})
	row{t, "Embedding one aligned face, CPU time", "ms", ms[0]}.beats("OpenVINO", ms[1], 2, 2.5)
}

// searchInputs are a gallery and probes: of people who are in it, masked ones among them, and of people who are not.
// The gallery is filled up with blends of other real faces, which lie as real embeddings do and not evenly.
func (s site) searchInputs(size int) (templates, probes []face.Sample) {
	const known, strangers, blended, masked = 100, 50, 400, 30
	engine := newEngine(s.T)
	lfw := s.twoViews(engine, "lfw", known+strangers+blended, anyView)
	for pair := range slices.Chunk(append(s.twoViews(engine, "mfr2", masked, func(v *inference.View) bool { return v.Traits.Masked }), lfw[:2*known]...), 2) {
		templates, probes = append(templates, pair[0].Sample), append(probes, pair[1].Sample)
	}
	for _, v := range lfw[2*known:][:2*strangers] {
		probes = append(probes, v.Sample)
	}
	others, random := lfw[2*(known+strangers):], rand.New(rand.NewPCG(1, 0))
	for len(templates) < size {
		blend := others[random.IntN(len(others))].Sample
		sum := make([]float32, len(blend.Embedding))
		for range 16 {
			weight := float32(random.NormFloat64())
			for i, x := range others[random.IntN(len(others))].Embedding {
				sum[i] += weight * x
			}
		}
		blend.Embedding = face.Unit(sum)
		templates = append(templates, blend)
	}
	return templates, probes
}

func (s site) writeSamples(name string, samples []face.Sample) string {
	var data []byte
	for _, sample := range samples {
		data, _ = binary.Append(data, binary.LittleEndian, []float32(sample.Embedding))
	}
	return s.write(name, data)
}

func TestSearch(t *testing.T) {
	s := site{t, t.TempDir(), core}
	templates, probes := s.searchInputs(100_000)
	index := match.NewIndex(match.Standard)
	for i, sample := range templates {
		index.Set(strconv.Itoa(i), []match.Template{{Sample: sample}})
	}
	exact, accepted := make([]match.Result, len(probes)), 0
	for i, probe := range probes {
		exact[i] = exactSearch(index, len(templates), probe)
		if exact[i].Accepted() {
			accepted++
		}
	}
	t.Logf("an exact search accepts %d of %d probes", accepted, len(probes))
	require.Greater(t, accepted, 50)

	files := []string{s.writeSamples("templates", templates), s.writeSamples("probes", probes)}
	ms := inTurns(5, func() float64 {
		found := make([]match.Result, len(probes))
		ms := timeEach(t, probes, func(i int, probe face.Sample) { found[i] = index.Search(probe) })
		for i, want := range exact {
			require.Equal(t, want.Accepted(), found[i].Accepted(), "probe %d", i)
			if want.Within(0) {
				require.Equal(t, want.Owner, found[i].Owner, "probe %d", i)
			}
		}
		return ms
	}, func() float64 {
		a := s.ask("faiss", "search", files...)
		for i, want := range exact {
			if want.Accepted() {
				require.Equal(t, want.Owner, a.Names[i], "probe %d", i)
			}
		}
		return a.MS
	})
	row{t, "Best two of 100,000 templates, CPU time", "ms", ms[0]}.beats("faiss SQ8", ms[1], 4, 10)
}

// exactSearch compares the probe with each owner in turn.
func exactSearch(index *match.Index, owners int, probe face.Sample) match.Result {
	all, best := make([]match.Result, owners), 0
	for i := range all {
		if all[i] = index.Compare(strconv.Itoa(i), probe); all[i].Excess() > all[best].Excess() {
			best = i
		}
	}
	result := all[best]
	for _, rival := range slices.Delete(all, best, best+1) {
		result.Lead = min(result.Lead, result.Excess()-rival.Excess(), result.Score-rival.Score)
	}
	return result
}
