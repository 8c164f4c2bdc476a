package capture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"lintel/face"
	"lintel/secret"
	"lintel/testkit"
)

const patience = 30 * time.Second

// counting is ffmpeg's input for at most 30 flat frames, each brighter than the last.
func counting(size string, rate, frames int) string {
	return fmt.Sprintf("-f lavfi -i color=black:%s:rate=%d,trim=end_frame=%d,geq=20+7*N:128:128 ", size, rate, frames)
}

// numberOf reads which frame of counting this is, and fails if it is a mix of two.
func numberOf(tb testing.TB, frame face.Frame) int {
	tb.Helper()
	darkest, brightest := slices.Min(frame.Pix), slices.Max(frame.Pix)
	require.LessOrEqual(tb, brightest-darkest, byte(4), "a torn frame")
	return int((float64(brightest)*219/255-4)/7 + 0.5)
}

func writeFile(tb testing.TB, name string, data []byte) string {
	path := filepath.Join(tb.TempDir(), name)
	require.NoError(tb, os.WriteFile(path, data, 0o600))
	return path
}

// withMatrix sets an MP4 track's display matrix, as a phone does.
func withMatrix(mp4 []byte, matrix [4]int32) []byte {
	mp4 = slices.Clone(mp4)
	stored := mp4[bytes.Index(mp4, []byte("tkhd"))+44:]
	for i, offset := range []int{0, 4, 12, 16} {
		binary.BigEndian.PutUint32(stored[offset:], uint32(matrix[i]<<16))
	}
	return mp4
}

func onlyChild(tb testing.TB) int {
	tb.Helper()
	pids := testkit.Children(tb, os.Getpid())
	require.Len(tb, pids, 1)
	return pids[0]
}

// childCPU is the time used by the children that have ended.
func childCPU(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	require.NoError(tb, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// childMemory is the running child's PSS in megabytes.
func childMemory(tb testing.TB) float64 {
	return float64(testkit.ProcNumber(tb, onlyChild(tb), "smaps_rollup", "Pss")) / 1024
}

// requireNoLeaks checks that the test leaves no goroutine, child, descriptor or slot.
func requireNoLeaks(t *testing.T) {
	testkit.CaptureProgram(t) // also opens the poller's own descriptors
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(entries)
	}
	before, running := descriptors(), goleak.IgnoreCurrent()
	t.Cleanup(func() {
		goleak.VerifyNone(t, running)
		require.Empty(t, testkit.Children(t, os.Getpid()))
		require.LessOrEqual(t, descriptors(), before)
		require.NotContains(t, testkit.ProcFile(t, os.Getpid(), "maps"), "lintel-frame")
	})
}

// rig is a running camera with its health and its log.
type rig struct {
	*Camera
	tb     testing.TB
	health chan error
	log    bytes.Buffer // readable after stop
	stop   func()
}

func at(url string) Source { return Source{URL: secret.New(url)} }

func start(tb testing.TB, source Source, options Options) *rig {
	r := &rig{tb: tb, health: make(chan error, 100)}
	options.Program = testkit.CaptureProgram(tb)
	options.Log = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	options.OnHealth = func(err error) { r.health <- err }
	r.Camera = NewCamera(source, options)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- r.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(tb, <-result)
	})
	tb.Cleanup(func() {
		r.stop()
		_, err := r.Next(context.Background())
		require.ErrorIs(tb, err, ErrStopped)
		if tb.Failed() {
			tb.Log(r.log.String())
		}
	})
	return r
}

func (r *rig) frame() face.Frame {
	r.tb.Helper()
	ctx, cancel := context.WithTimeout(r.tb.Context(), patience)
	defer cancel()
	frame, err := r.Next(ctx)
	if err != nil && len(r.health) > 0 {
		r.tb.Log("health:", <-r.health)
	}
	require.NoError(r.tb, err)
	return frame
}

// change waits for the next call of OnHealth.
func (r *rig) change() error {
	r.tb.Helper()
	select {
	case err := <-r.health:
		return err
	case <-time.After(patience):
		require.FailNow(r.tb, "health did not change")
		return nil
	}
}

func (r *rig) await(reached func(Stats) bool) {
	r.tb.Helper()
	require.Eventually(r.tb, func() bool { return reached(r.Stats()) }, patience, 5*time.Millisecond)
}
