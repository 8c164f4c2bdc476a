// Package testkit holds what the tests of several packages need.
package testkit

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root is the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(filepath.Dir(file))
}

// Shared returns a path in the test data, which lies in ../shared beside the
// repository or in LINTEL_TEST_DATA. Without that folder the test is skipped.
func Shared(tb testing.TB, path ...string) string {
	tb.Helper()
	dir, ok := sharedDir()
	if !ok {
		tb.Skipf("needs the real weights or pictures, and %s is absent", dir)
	}
	return filepath.Join(append([]string{dir}, path...)...)
}

// Clip returns the path of one of Intel's gesture clips, such as "milk".
func Clip(tb testing.TB, name string) string {
	tb.Helper()
	return Shared(tb, "mirror/intel-iot-devkit/sample-videos/57978890822836f2b4743852f04f62fc511757e4/asl_gestures", name+".mkv")
}

// CacheDir keeps the runtime and the converted models between test runs.
func CacheDir() string { return filepath.Join(Root(), ".cache", "lintel") }

func sharedDir() (dir string, exists bool) {
	if dir = os.Getenv("LINTEL_TEST_DATA"); dir == "" {
		dir = filepath.Join(Root(), "..", "shared")
	}
	_, err := os.Stat(dir)
	return dir, err == nil
}
