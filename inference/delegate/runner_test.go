package delegate

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lintel/inference/convert/converttest"
	"lintel/inference/delegate/delegatetest"
	"lintel/inference/models"
)

var landmarks = models.Shape{ID: models.PFLD, Width: 112, Height: 112}

// runsEveryNetwork holds the delegate to float on a picture that was no part of its trial.
func runsEveryNetwork(t *testing.T, r *Runner) (placements []Placement) {
	for _, id := range r.library.Networks() {
		shape := r.library.Usual(id)
		if id == models.FaceBoxes {
			shape.Width, shape.Height = 160, 96
		}
		done, got, want := delegated(t, r, shape)
		p, distance := placementOf(t, r, shape), converttest.Distance(want, got)
		t.Logf("%s: %s, gap %.2g, %.2g from float", shape, p.Way(), p.Gap, distance)
		require.True(t, done, "%s: %v", shape, r.Fault())
		require.Less(t, distance, map[models.Form]float64{models.Float: 1e-3, models.Half: 0.05, models.Full: 0.4}[p.Form], shape)
		require.Contains(t, r.library.Accurate(id), p.Form)
		placements = append(placements, p)
	}
	require.NoError(t, r.Fault())
	return placements
}

func TestAPluginRunsItsShareOfEveryNetwork(t *testing.T) {
	for _, p := range runsEveryNetwork(t, newRunner(t, Options{Spec: Spec{Name: delegatetest.Plugin(t)}, Wait: true})) {
		require.Equal(t, "libstandin.so", p.Device)
		require.Less(t, p.Taken, p.Operators)
	}
}

func TestNNAPIRunsEveryNetwork(t *testing.T) {
	spec := Spec{Name: NNAPI, Options: []string{libraryOption + delegatetest.NNAPI(t)}}
	r := newRunner(t, Options{Spec: spec, Wait: true, Log: os.Stderr})
	for _, p := range runsEveryNetwork(t, r) {
		require.Equal(t, "stand-in", p.Device)
		require.Equal(t, ExportForm(r.library, p.ID), p.Form)
	}
	r = newRunner(t, Options{Spec: spec, Wait: true, Log: os.Stderr})
	r.spec.floatOnly = true
	runsEveryNetwork(t, r)

	t.Setenv("STAND_IN_NO_ACCELERATOR", "1")
	r = newRunner(t, Options{Spec: spec, Wait: true})
	delegated(t, r, landmarks)
	require.ErrorContains(t, r.Fault(), "no accelerator")
}

func TestACompilersFilesAreUsed(t *testing.T) {
	dir := t.TempDir()
	spec := Spec{Name: delegatetest.Plugin(t), Models: dir}
	r := newRunner(t, Options{Spec: spec, Wait: true})
	export := func(shape models.Shape, name string) {
		model, err := r.library.Model(t.Context(), shape, ExportForm(r.library, shape.ID))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), model, 0o600))
		delegatetest.Compile(t, filepath.Join(dir, name))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("not the one to load"), 0o600))
	}
	export(landmarks, ExportName(landmarks))
	done, got, want := delegated(t, r, landmarks)
	require.True(t, done, r.Fault())
	require.Less(t, converttest.Distance(want, got), 0.02)

	mask := r.library.Usual(models.Mask)
	done, _, _ = delegated(t, r, mask)
	require.False(t, done)
	require.Contains(t, placementOf(t, r, mask).Reason, "no file for aizoo-64x64")
	require.NoError(t, r.Fault(), "few devices take every network")

	// Another network's file, with the same input and output, must not pass for the embedder.
	embedder := r.library.Usual(models.MBF)
	export(r.library.Usual(models.MFN), ExportName(embedder))
	done, _, _ = delegated(t, r, embedder)
	require.False(t, done)
	require.ErrorContains(t, r.Fault(), "the CPU runs mbf-112x112 in place of")
}

func TestAFaultyDelegateGetsNoWork(t *testing.T) {
	plugin := delegatetest.Plugin(t)
	faulty := func(fault string) Spec { return Spec{Name: plugin, Options: []string{"fault=" + fault}} }
	for reason, spec := range map[string]Spec{
		"No such file":                        {Name: filepath.Join(t.TempDir(), "absent.so")},
		"not a TFLite delegate plugin":        {Name: delegatetest.NNAPI(t)},
		"this system has no NNAPI":            {Name: NNAPI, Options: []string{libraryOption + filepath.Join(t.TempDir(), "absent.so")}},
		"not start: no device is attached":    faulty("refuse"),
		"takes none of the operators":         faulty("idle"),
		"its answers differ from the CPU's":   faulty("wrong"),
		"answers differ from the CPU's by Na": faulty("nan"),
		"it crashed":                          faulty("crash"),
		"it hung for 2s":                      faulty("hang"),
	} {
		t.Run(reason, func(t *testing.T) {
			options := Options{Spec: spec, Wait: true}
			if reason == "it hung for 2s" {
				options.Patience = 2 * time.Second
			}
			r := newRunner(t, options)
			done, _, _ := delegated(t, r, r.library.Usual(models.FASNetV2))
			require.False(t, done)
			require.ErrorContains(t, r.Fault(), reason)
			for _, p := range r.Placements() {
				require.Equal(t, CPU, p.Delegate)
			}
		})
	}
}

func TestADelegateThatFailsLaterGivesWay(t *testing.T) {
	plugin := delegatetest.Plugin(t)
	for fault, reason := range map[string]string{"crash": "it crashed", "hang": "it hung", "nan": "not a number", "wrong": errChanged.Error(), "stuck": errChanged.Error()} {
		t.Run(fault, func(t *testing.T) {
			trigger := filepath.Join(t.TempDir(), "now")
			r := newRunner(t, Options{Spec: Spec{Name: plugin, Options: []string{"fault=" + fault, "after=" + trigger}}, Wait: true})
			shape := r.library.Usual(models.FASNetV2)
			done, _, _ := delegated(t, r, shape)
			require.True(t, done, r.Fault())

			require.NoError(t, os.WriteFile(trigger, nil, 0o600))
			done, _, _ = delegated(t, r, shape)
			require.False(t, done)
			require.ErrorContains(t, r.Fault(), reason)
			require.Equal(t, "cpu, dynamic (the delegate failed)", placementOf(t, r, shape).Way())
			require.True(t, r.worker.hasEnded(10*time.Second))
		})
	}
}

func TestADetectorThatGoesWrongIsFoundOut(t *testing.T) {
	trigger := filepath.Join(t.TempDir(), "now")
	r := newRunner(t, Options{Spec: Spec{Name: delegatetest.Plugin(t), Options: []string{"fault=wrong", "after=" + trigger}}, Wait: true})
	shape := models.Shape{ID: models.YuNet, Width: 64, Height: 64}
	done, _, _ := delegated(t, r, shape)
	require.True(t, done, r.Fault())
	n, err := r.library.LoadAs(t.Context(), shape, models.Choice{Form: models.Float})
	require.NoError(t, err)
	defer n.Close()
	serves := func(runs int) (served int) {
		for served < runs && r.Run(shape, n) {
			served++
		}
		return served
	}
	require.Equal(t, knownPictures*detectorRuns, serves(knownPictures*detectorRuns), r.Fault())
	require.NoError(t, os.WriteFile(trigger, nil, 0o600))
	require.Less(t, serves(detectorRuns), detectorRuns)
	require.ErrorContains(t, r.Fault(), errChanged.Error())
}

func TestACrashInInt8LeavesFloat(t *testing.T) {
	r := newRunner(t, Options{Spec: Spec{Name: delegatetest.Plugin(t), Options: []string{"fault=crash-in-int8"}}, Wait: true})
	liveness := r.library.Usual(models.FASNetV2)
	for _, shape := range []models.Shape{liveness, landmarks, liveness} {
		done, _, _ := delegated(t, r, shape)
		require.True(t, done, r.Fault())
		require.Equal(t, models.Float, placementOf(t, r, shape).Form)
	}
}

// keep runs Keep until the test ends, and allows no fault.
func keep(t *testing.T, r *Runner) (reloaded chan struct{}) {
	reloaded = make(chan struct{}, 1)
	var running sync.WaitGroup
	running.Go(func() {
		err := r.Keep(t.Context(), func(fault error) { assert.NoError(t, fault) }, func() { reloaded <- struct{}{} })
		assert.ErrorIs(t, err, context.Canceled)
	})
	t.Cleanup(running.Wait)
	return reloaded
}

func TestADoorDoesNotWaitForATrial(t *testing.T) {
	r := newRunner(t, Options{Spec: Spec{Name: delegatetest.Plugin(t), Options: []string{"fault=hang"}}, Patience: time.Hour})
	keep(t, r)
	require.Eventually(t, func() bool { r.mu.Lock(); defer r.mu.Unlock(); return r.worker != nil }, time.Minute, 10*time.Millisecond)
	done, _, _ := delegated(t, r, landmarks)
	require.False(t, done)
	require.Contains(t, placementOf(t, r, landmarks).Reason, "yet to be tried")
}

func TestOnlyASizeThatRecursIsCompiled(t *testing.T) {
	r := newRunner(t, Options{Spec: Spec{Name: delegatetest.Plugin(t)}, Wait: true})
	for i := range 2 * mostShapes {
		require.False(t, r.Run(models.Shape{ID: models.YuNet, Width: 32 * (i + 1), Height: 32}, nil))
	}
	require.Nil(t, r.worker)
	require.Len(t, r.places, mostShapes)
}
