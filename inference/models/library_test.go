package models_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"lintel/face"
	"lintel/inference/convert"
	"lintel/inference/convert/converttest"
	"lintel/inference/models"
	"lintel/testkit"
)

func glob(t *testing.T, path ...string) []string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(path...))
	require.NoError(t, err)
	return matches
}

// fresh opens a library whose cache holds the runtime alone.
func fresh(t *testing.T, mirror string) (l *models.Library, cache string) {
	t.Helper()
	converttest.Runtime(t)
	cache = t.TempDir()
	for _, dir := range glob(t, testkit.CacheDir(), "litert-*") {
		require.NoError(t, os.Symlink(dir, filepath.Join(cache, filepath.Base(dir))))
	}
	l, err := models.Open(t.Context(), models.Options{CacheDir: cache, Mirror: mirror})
	require.NoError(t, err)
	return l, cache
}

func TestADamagedModelIsRemade(t *testing.T) {
	l, cache := fresh(t, testkit.Shared(t, "mirror"))
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { return l.Prepare(t.Context(), models.FASNetV2) })
	}
	require.NoError(t, group.Wait())
	paths := glob(t, cache, "models/*.tflite")
	require.Len(t, paths, 1)
	good, err := os.ReadFile(paths[0])
	require.NoError(t, err)

	flipped := append([]byte(nil), good...)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{flipped, good[:1000], nil, make([]byte, 4)} {
		require.NoError(t, os.WriteFile(paths[0], damaged, 0o600))
		require.NoError(t, l.Prepare(t.Context(), models.FASNetV2))
		remade, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		require.Equal(t, good, remade)
	}
}

func TestEverySizeComesFromOneFile(t *testing.T) {
	l, cache := fresh(t, testkit.Shared(t, "mirror"))
	for _, size := range [][2]int{{32, 32}, {64, 96}, {352, 224}, {640, 480}, {2048, 64}} {
		network, err := l.LoadSized(t.Context(), models.FaceBoxes, size[0], size[1])
		require.NoError(t, err)
		cells := func(stride int) int { return (size[0] + stride - 1) / stride * ((size[1] + stride - 1) / stride) }
		require.Len(t, converttest.Run(t, network, face.NewImage(size[0], size[1]).Pix), 6*(21*cells(32)+cells(64)+cells(128)))
		require.True(t, network.Accelerated())
		network.Close()
	}
	require.Len(t, glob(t, cache, "models/*.tflite"), 1)
}

func TestBadRequestsAreRefused(t *testing.T) {
	l, _ := fresh(t, t.TempDir())
	err := l.Prepare(t.Context(), models.PFLD)
	require.ErrorContains(t, err, "PFLD_GhostOne_112_1_opt_sim.onnx")
	require.ErrorContains(t, err, "LINTEL_MIRROR")
	_, err = l.Load(t.Context(), "resnet")
	require.ErrorContains(t, err, `no network "resnet"`)
	_, err = l.LoadSized(t.Context(), models.PFLD, 64, 64)
	require.ErrorContains(t, err, "takes 112x112 only")
	for _, width := range []int{-32, 0, 100, models.MaxSide + 32} {
		_, err = l.LoadSized(t.Context(), models.FaceBoxes, width, 64)
		require.ErrorContains(t, err, "multiple of 32")
	}
	_, err = models.Open(t.Context(), models.Options{CacheDir: t.TempDir(), Form: "int4"})
	require.ErrorContains(t, err, `no form "int4"`)
	_, err = models.Open(t.Context(), models.Options{CacheDir: os.DevNull})
	require.ErrorContains(t, err, "LINTEL_CACHE_DIR")
}

func TestPipsFaultsAreExplained(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	open := func() error {
		_, err := models.Open(t.Context(), models.Options{CacheDir: t.TempDir()})
		return err
	}
	require.ErrorContains(t, open(), "apt install python3-pip")

	wrongWheel := "#!/bin/sh\nfor arch in x86_64 aarch64; do echo >ai_edge_litert-2.4.1-cp311-cp311-manylinux_2_27_$arch.whl; done\n"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "python3"), []byte(wrongWheel), 0o700))
	require.ErrorContains(t, open(), "its sha256 is")
}

func TestCalibrateReplacesOnlyWhatItIsGiven(t *testing.T) {
	content, err := library(t, models.Float).Calibrate(t.Context(), map[models.ID][]face.Image{
		models.FaceBoxes: {converttest.Seeded(1).Picture(64, 96), converttest.Seeded(2).Picture(128, 64)},
	})
	require.NoError(t, err)
	var entries map[models.ID]struct {
		Weights  string
		Pictures int
		Ranges   convert.Calibration
	}
	require.NoError(t, json.Unmarshal(content, &entries))
	require.Equal(t, 2, entries[models.FaceBoxes].Pictures)
	for _, id := range models.All() {
		require.Equal(t, models.Weights(id), entries[id].Weights)
		require.NotEmpty(t, entries[id].Ranges)
	}
}

// Templates record the fingerprint, so changing it would orphan every gallery.
func TestTheEmbeddersFingerprintsAreStable(t *testing.T) {
	require.Equal(t, "0cd2629f7111", models.Weights(models.MBF))
	require.Equal(t, "a90cbb14ddc7", models.Weights(models.MFN))
}
