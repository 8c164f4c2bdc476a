package baseline

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/testkit"
)

// scene has flat parts, slopes, hard edges and noise.
func scene(tb require.TestingT, width, height, quality int, seed uint64) []byte {
	random, m := rand.New(rand.NewPCG(seed, 0)), image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			m.SetRGBA(x, y, []color.RGBA{
				{200, 30, 90, 255}, {byte(3 * x), byte(5 * y), byte(x + y), 255}, {byte(x / 3 % 2 * 255), byte(x / 3 % 2 * 255), byte(y % 2 * 255), 255},
				{byte(random.Uint32()), byte(random.Uint32()), byte(random.Uint32()), 255},
			}[(x/20+y/20)%4])
		}
	}
	var file bytes.Buffer
	require.NoError(tb, jpeg.Encode(&file, m, &jpeg.Options{Quality: quality}))
	return file.Bytes()
}

// recoded is the same scene as libjpeg writes it with those options.
func recoded(tb testing.TB, options string) []byte {
	c := exec.Command("sh", "-c", "djpeg | cjpeg "+options)
	c.Stdin = bytes.NewReader(scene(tb, 83, 61, 95, 1))
	file, err := c.Output()
	require.NoError(tb, err, "libjpeg-turbo-progs is needed")
	return file
}

// requireAsStandard holds every sample within one level of image/jpeg's, and returns the share that differ.
func requireAsStandard(t require.TestingT, file []byte) float64 {
	want, err := jpeg.Decode(bytes.NewReader(file))
	require.NoError(t, err)
	d, ok := Open(file)
	require.True(t, ok)
	require.Equal(t, want.Bounds(), image.Rect(0, 0, d.Width, d.Height))
	differ, worst := 0, 0
	for y := range d.Height {
		strip := d.Strip(y)
		for x := range d.Width {
			a, b := strip.YCbCrAt(x, y), color.YCbCrModel.Convert(want.At(x, y)).(color.YCbCr)
			for _, by := range []int{int(a.Y) - int(b.Y), int(a.Cb) - int(b.Cb), int(a.Cr) - int(b.Cr)} {
				differ, worst = differ+by*by, max(worst, by, -by)
			}
		}
	}
	require.True(t, d.Sound())
	require.LessOrEqual(t, worst, 1)
	return float64(differ) / float64(3*d.Width*d.Height)
}

func isSound(file []byte) bool {
	d, ok := Open(file)
	if !ok || d.Width*d.Height > 1<<22 {
		return false
	}
	d.Strip(d.Height - 1)
	return d.Sound()
}

func TestAnySizeAndQuality(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 90)
		requireAsStandard(t, scene(t, side.Draw(t, "width"), side.Draw(t, "height"), rapid.IntRange(1, 100).Draw(t, "quality"), rapid.Uint64().Draw(t, "seed")))
	})
}

func TestTheKindsThatCamerasWrite(t *testing.T) {
	for _, options := range []string{
		"-sample 1x1", "-sample 2x1", "-sample 1x2", "-sample 2x2", "-grayscale", "-grayscale -sample 2x2",
		"-optimize -quality 100", "-restart 1", "-restart 1B", "-restart 7B -sample 2x1",
	} {
		t.Run(options, func(t *testing.T) { requireAsStandard(t, recoded(t, options)) })
	}
	requireAsStandard(t, append(recoded(t, ""), "a motion photo's clip"...))
}

func TestOtherKindsAreLeft(t *testing.T) {
	for _, options := range []string{"-progressive", "-arithmetic", "-rgb", "-sample 4x1", "-sample 2x2,2x1,1x1", "-quality 2"} {
		_, ok := Open(recoded(t, options))
		require.False(t, ok, options)
	}
}

func TestAFileWithAPartMissingIsNeverSound(t *testing.T) {
	for _, options := range []string{"", "-restart 1"} {
		file := recoded(t, options)
		for size := range len(file) {
			require.False(t, isSound(file[:size]), size)
		}
		require.False(t, isSound(append(file[:len(file)/2], 0xff, endOfImage)))
	}
}

func TestRealPhotosAreAlmostAsTheStandardLibraryHasThem(t *testing.T) {
	files, err := filepath.Glob(testkit.Shared(t, "datasets/lfw/Ab*/*.jpg"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		file, err := os.ReadFile(name)
		require.NoError(t, err)
		// Sums in 32nds of a level round one sample in 32 differently, and image/jpeg is itself off in 1 of 100.
		require.Less(t, requireAsStandard(t, file), 1.0/32+0.01, name)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(scene(f, 40, 24, 80, 1))
	for options := range strings.SplitSeq("-grayscale,-restart 1B -optimize,-sample 2x1 -optimize", ",") {
		f.Add(recoded(f, options))
	}
	f.Fuzz(func(_ *testing.T, file []byte) { isSound(file) })
}
