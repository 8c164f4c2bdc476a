package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// CaptureProgram builds lintel-capture, if it is out of date, and returns its path.
func CaptureProgram(tb testing.TB) string {
	tb.Helper()
	program := filepath.Join(Root(), ".cache", "bin", "lintel-capture")
	buildCapture.Do(func() {
		makefile, err := os.ReadFile(filepath.Join(Root(), "make", "capture.mk"))
		require.NoError(tb, err)
		env := append(os.Environ(), "CGO_ENABLED=1")
		for _, flags := range regexp.MustCompile(`(?m)^CAPTURE_(\w+FLAGS) = (.*)$`).FindAllStringSubmatch(string(makefile), -1) {
			env = append(env, "CGO_"+flags[1]+"="+flags[2])
		}

		// The tests of several packages run at once.
		require.NoError(tb, os.MkdirAll(filepath.Dir(program), 0o755))
		lock := flock.New(program + ".lock")
		require.NoError(tb, lock.Lock())
		defer lock.Close()

		build := exec.Command("go", "build", "-tags", "customenv", "-o", program, "./cmd/lintel-capture")
		build.Dir, build.Env = Root(), env
		output, err := build.CombinedOutput()
		require.NoError(tb, err, "%s", output)
		captureBuilt = true
	})
	require.True(tb, captureBuilt, "lintel-capture does not build")
	return program
}

var (
	buildCapture sync.Once
	captureBuilt bool
)

// FFmpeg makes a file of the given name in a temporary folder, and returns its
// path. The options are split at spaces; an input's path goes in inputs.
func FFmpeg(tb testing.TB, name, options string, inputs ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	args := []string{"-nostdin", "-v", "error"}
	for _, input := range inputs {
		args = append(args, "-i", input)
	}
	args = append(append(args, strings.Fields(options)...), path)
	output, err := exec.Command("ffmpeg", args...).CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return path
}
