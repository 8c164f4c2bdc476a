package testkit

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Lintel is the program that `make build` leaves.
func Lintel() string { return filepath.Join(Root(), "bin", "lintel") }

// Environment has a lintel keep its data in dir/data, read dir/lintel.yaml,
// and take what the tests' cache lacks from mirror.
func Environment(dir, mirror string) []string {
	return append(os.Environ(), "LINTEL_DATA_DIR="+filepath.Join(dir, "data"), "LINTEL_CONFIG="+filepath.Join(dir, "lintel.yaml"),
		"LINTEL_CACHE_DIR="+CacheDir(), "LINTEL_MIRROR="+mirror)
}

// Await asks until something holds, less often as time passes. Unlike
// require.Eventually it asks in the test's own goroutine, so holds may fail the test.
func Await(tb testing.TB, patience time.Duration, what string, holds func() bool) {
	tb.Helper()
	for began := time.Now(); !holds(); time.Sleep(min(5*time.Millisecond+time.Since(began)/10, patience/600)) {
		require.Less(tb, time.Since(began), patience, "waited in vain until %s", what)
	}
}
