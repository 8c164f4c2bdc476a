package boardtest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed testdata/elements.c
var source string

// The real plugins that Lintel and the stand-ins are made of.
var plugins = []string{"app", "coreelements", "libav", "rtp", "videoconvertscale", "videorate", "videotestsrc", "x264"}

// Elements are GStreamer elements with the names, properties and caps of the boards'
// own, which do the work in software. Programs that the test starts find them.
type Elements struct {
	tb     testing.TB
	folder string
}

// Install builds the elements, for as long as the test runs.
func Install(tb testing.TB) Elements {
	e := Elements{tb, tb.TempDir()}
	build := exec.Command("sh", "-c", `cc -shared -fPIC -Wall -Werror -x c - -o libgststandins.so $(pkg-config --cflags --libs gstreamer-1.0)`)
	build.Dir, build.Stdin = e.folder, strings.NewReader(source)
	output, err := build.CombinedOutput()
	require.NoError(tb, err, "%s", output)
	system, err := exec.Command("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").Output()
	require.NoError(tb, err)
	for _, plugin := range plugins {
		name := "libgst" + plugin + ".so"
		require.NoError(tb, os.Symlink(filepath.Join(strings.TrimSpace(string(system)), name), filepath.Join(e.folder, name)))
	}
	tb.Setenv("GST_PLUGIN_SYSTEM_PATH", e.folder)
	tb.Setenv("GST_REGISTRY", filepath.Join(e.folder, "registry"))
	tb.Setenv("GST_STANDIN_LOG", filepath.Join(e.folder, "log"))
	return e
}

// Break has the codecs of tb's programs "fail", "hang" or "crash" at their third frame.
func (Elements) Break(tb testing.TB, how string) { tb.Setenv("GST_STANDIN_FAULT", how) }

// Used returns a line for each element that has given a frame since the last
// call: its name, and the properties that were set.
func (e Elements) Used() string {
	log := filepath.Join(e.folder, "log")
	lines, _ := os.ReadFile(log) // absent if none was
	require.NoError(e.tb, os.RemoveAll(log))
	return string(lines)
}
