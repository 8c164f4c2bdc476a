package delegate

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"lintel/inference/delegate/delegatetest"
	"lintel/inference/models"
)

func TestADaemonTimesItsBoardOnce(t *testing.T) {
	// The stand-in is right but slow, so it must be timed and lose.
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(delegatetest.NNAPI(t)))
	r := newRunner(t, Options{Settling: time.Millisecond})
	r.niceness = 0 // or a busy machine would starve it
	require.Nil(t, Recall(r.library))
	<-keep(t, r)

	tuning := Recall(r.library)
	require.NotNil(t, tuning)
	require.Equal(t, CPU, tuning.Delegate())
	for _, id := range r.library.Networks() {
		require.Equal(t, tuning.Choices()[id], r.library.Choice(id))
		var onCPU, onNNAPI []models.Form
		for _, timing := range tuning.Timings {
			switch {
			case timing.ID != id:
			case timing.Delegate == CPU:
				onCPU = append(onCPU, timing.Form)
			case timing.Delegate == NNAPI:
				require.Positive(t, timing.Milliseconds, timing.Dropped)
				onNNAPI = append(onNNAPI, timing.Form)
			}
		}
		require.Subset(t, onCPU, r.library.Proven(id))
		require.Subset(t, r.library.Proven(id), append(onCPU, onNNAPI...))
		require.Contains(t, onNNAPI, models.Float)
	}
	require.NotContains(t, r.library.Proven(models.MBF), models.Full)
	require.NotNil(t, NewRunner(t.Context(), r.library, Options{}).tuning)
}

func TestADelegateThatWonRunsOnlyWhatItWon(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(delegatetest.NNAPI(t)))
	library := openLibrary(t)
	won := Timing{Shape: landmarks, Choice: models.Choice{Form: models.Full, Threads: 1}, Delegate: NNAPI, Chosen: true}
	require.NoError(t, (&Tuning{Timings: []Timing{won}}).save(library))
	r := NewRunner(t.Context(), library, Options{Wait: true})
	defer r.Close()
	done, _, _ := delegated(t, r, landmarks)
	require.True(t, done, r.Fault())
	done, _, _ = delegated(t, r, library.Usual(models.MBF))
	require.False(t, done)
	require.Equal(t, "cpu, dynamic", placementOf(t, r, library.Usual(models.MBF)).Way())
}

func TestABadMemoryIsForgotten(t *testing.T) {
	library := openLibrary(t)
	good := Timing{Shape: landmarks, Choice: models.Choice{Form: models.Full, Threads: 1}, Delegate: CPU, Chosen: true}
	coarse, plugin, greedy := good, good, good
	coarse.ID, plugin.Delegate, greedy.Threads = models.FASNetV2, "/lib/plugin.so", 1000
	for _, timing := range []Timing{coarse, plugin, greedy, good} {
		require.NoError(t, (&Tuning{Timings: []Timing{timing}}).save(library))
		require.Equal(t, timing == good, Recall(library) != nil)
	}
	options := library.Options()
	options.Embedder = models.MFN
	other, err := models.Open(t.Context(), options)
	require.NoError(t, err)
	require.Nil(t, Recall(other))

	require.NoError(t, os.Truncate(tuningPath(library), 20))
	require.Nil(t, Recall(library))
}

func TestBoardsAreToldApart(t *testing.T) {
	board := func(part, bogoMIPS string, more ...string) []string {
		root := fstest.MapFS{"proc/cpuinfo": {Data: []byte("processor\t: 0\nBogoMIPS\t: " + bogoMIPS + "\nCPU part\t: " + part + "\n")}}
		for _, name := range more {
			root[name] = &fstest.MapFile{Data: []byte("raspberrypi,5-model-b")}
		}
		return hardware(root)
	}
	require.Equal(t, board("0xd08", "108.00"), board("0xd08", "107.52"))
	require.NotEqual(t, board("0xd08", "108.00"), board("0xd0b", "108.00"))
	require.NotEqual(t, board("0xd0b", "108.00"), board("0xd0b", "108.00", "dev/dri/renderD128"))
	require.NotEqual(t, board("0xd0b", "108.00"), board("0xd0b", "108.00", "sys/firmware/devicetree/base/compatible"))
}

func TestOnlyAClearGainChangesTheChoice(t *testing.T) {
	heats := func(first, second time.Duration) pace {
		return pace{heats: [2]time.Duration{first * time.Microsecond, second * time.Microsecond}}
	}
	require.True(t, heats(1600, 1650).faster(heats(2000, 2400)))
	require.False(t, heats(1800, 1800).faster(heats(2000, 2000)), "a tenth")
	require.False(t, heats(1000, 1900).faster(heats(2000, 2000)), "one lucky heat")
	require.False(t, heats(1900, 1900).faster(heats(2000, 9000)), "the holder's unlucky heat")
	require.False(t, heats(80, 80).faster(heats(160, 160)), "half of nothing")
}

func TestAFasterWayThatBurnsTheCoresLoses(t *testing.T) {
	holder := &entrant{pace: pace{heats: [2]time.Duration{time.Hour, time.Hour}, processor: time.Millisecond}}
	e := &entrant{clock: unix.CLOCK_MONOTONIC, run: func() error {
		for start := now(unix.CLOCK_PROCESS_CPUTIME_ID); now(unix.CLOCK_PROCESS_CPUTIME_ID)-start < 2*time.Millisecond; {
			runtime.Gosched()
		}
		return nil
	}}
	won, err := e.challenge(t.Context(), holder, holder, processClock(os.Getpid()))
	require.NoError(t, err)
	require.False(t, won)
	require.Contains(t, e.Dropped, "times the processor time")

	holder.processor, e.Dropped = time.Second, ""
	won, err = e.challenge(t.Context(), holder, holder, processClock(os.Getpid()))
	require.NoError(t, err)
	require.True(t, won)
}

func TestAnAnswerThatIgnoresThePictureNeverPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32Range(-100, 100), 5, 5)
		want, always := rapid.SliceOfN(values, knownPictures, knownPictures).Draw(t, "want"), values.Draw(t, "always")
		want[0][0] = want[1][0] + 1
		require.Zero(t, worstGap([][][]float32{want}, [][][]float32{want}))
		require.Greater(t, worstGap([][][]float32{want, want}, [][][]float32{want, {always, always, always, always}}), 0.99)
		require.Equal(t, math.Inf(1), worstGap([][][]float32{want, want}, [][][]float32{want}))
	})
}
