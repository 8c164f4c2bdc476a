package capture

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

func loopingFile(t *testing.T, rate int) Source {
	return at(testkit.FFmpeg(t, "a.mp4", counting("320x240", rate, 10)+"-crf 1"))
}

func TestFileLoopsAtItsOwnPace(t *testing.T) {
	requireNoLeaks(t)
	camera := start(t, loopingFile(t, 50), Options{})
	began := time.Now()
	for index := int64(0); index < 25; {
		frame := camera.frame()
		index = frame.Index
		require.EqualValues(t, index%10, numberOf(t, frame))
		require.WithinRange(t, frame.Time, began.Add(time.Duration(index)*19*time.Millisecond), time.Now())
	}
	require.Empty(t, camera.health)
}

func TestNewerReplacesAFrameThatWaited(t *testing.T) {
	camera := start(t, loopingFile(t, 500), Options{})
	held := camera.frame()
	camera.await(func(s Stats) bool { return s.Frames > held.Index+5 })
	newer, ok := camera.Newer()
	require.True(t, ok)
	require.GreaterOrEqual(t, newer.Index, held.Index+5)
	camera.await(func(s Stats) bool { return s.Frames > newer.Index+5 })
	require.EqualValues(t, newer.Index%10, numberOf(t, newer))
}

func TestADecoderGivesWay(t *testing.T) {
	camera := start(t, loopingFile(t, 500), Options{})
	camera.frame()
	camera.GiveWay()
	asked := camera.Stats().Frames
	camera.await(func(s Stats) bool { return s.Frames > asked+1 })
	// The system call gives 20 less the niceness.
	priority, err := syscall.Getpriority(syscall.PRIO_PGRP, onlyChild(t))
	require.NoError(t, err)
	require.LessOrEqual(t, priority, 10)
}

func TestNewestFrameWinsAndTheHeldOneIsUntouched(t *testing.T) {
	requireNoLeaks(t)
	camera := start(t, loopingFile(t, 500), Options{})
	for range 20 {
		held := camera.frame()
		camera.await(func(s Stats) bool { return s.Frames > held.Index+5 })
		require.EqualValues(t, held.Index%10, numberOf(t, held))
		decoded := camera.Stats().Frames
		require.GreaterOrEqual(t, camera.frame().Index, decoded-1)
	}
	stats := camera.Stats()
	require.GreaterOrEqual(t, stats.Dropped, int64(20*4))
	require.Equal(t, []int{320, 240}, []int{stats.Width, stats.Height})
}

func TestDeadOrFrozenChildIsReplaced(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "died (signal: killed)", syscall.SIGSTOP: "no frame came for 1s"} {
		t.Run(signal.String(), func(t *testing.T) {
			requireNoLeaks(t)
			camera := start(t, loopingFile(t, 50), Options{StallTimeout: time.Second})
			held := camera.frame()
			pix, first := slices.Clone(held.Pix), onlyChild(t)
			require.NoError(t, syscall.Kill(first, signal))
			require.ErrorContains(t, camera.change(), want)
			before := camera.Stats().Frames
			require.NoError(t, camera.change())
			require.NotEqual(t, first, onlyChild(t))
			camera.await(func(s Stats) bool { return s.Frames > before+3 })
			require.Equal(t, pix, held.Pix)

			held = camera.frame()
			require.Greater(t, held.Index, before)
			require.EqualValues(t, 1, camera.Stats().Restarts)
			pix = slices.Clone(held.Pix)
			camera.stop()
			require.Equal(t, pix, held.Pix)
		})
	}
}

func TestChildDiesWithTheDaemon(t *testing.T) {
	if program := os.Getenv("TEST_AS_DAEMON"); program != "" {
		camera := NewCamera(at("gst:videotestsrc"), Options{Program: program})
		go camera.Run(context.Background()) //nolint:errcheck // this process is killed
		_, err := camera.Next(t.Context())
		fmt.Println(err)
		time.Sleep(patience)
		return
	}
	daemon := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), "TEST_AS_DAEMON="+testkit.CaptureProgram(t))
	output, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, daemon.Start())
	var said string
	_, err = fmt.Fscan(output, &said)
	require.NoError(t, err)
	require.Equal(t, "<nil>", said)

	child := testkit.Children(t, daemon.Process.Pid)[0]
	require.NoError(t, syscall.Kill(child, syscall.SIGSTOP)) // so that it cannot leave by itself
	require.NoError(t, daemon.Process.Kill())
	require.Error(t, daemon.Wait())
	require.Eventually(t, func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", child))
		return err != nil || strings.Contains(string(status), "zombie")
	}, patience, 10*time.Millisecond)
}

func TestAbsentSourceIsReportedOnceAndThenFound(t *testing.T) {
	requireNoLeaks(t)
	path := filepath.Join(t.TempDir(), "late.mp4")
	camera := start(t, at(path), Options{})
	require.ErrorContains(t, camera.change(), "no such file")
	camera.await(func(s Stats) bool { return s.Restarts >= 2 })
	require.NoError(t, os.Rename(loopingFile(t, 50).URL.Reveal(), path))
	require.NoError(t, camera.change())
	camera.frame()
}

func TestPipeline(t *testing.T) {
	requireNoLeaks(t)
	frame := start(t, at("gst:videotestsrc pattern=blue ! video/x-raw,format=RGB,width=65,height=47"), Options{}).frame()
	require.Equal(t, 65, frame.Width)
	require.Equal(t, slices.Repeat([]byte{255, 0, 0}, 65*47), frame.Pix)
}

func TestLocalFaultsNameTheirCause(t *testing.T) {
	for source, want := range map[string]string{
		"usb:987":                   "no such device",
		"/dev/null":                 "is no camera",
		"gst:nosuchsrc pw=hush":     "no element nosuchsrc",
		"gst:fakesrc name=a hush":   "may need quotes",
		"gst:videotestsrc pw=hush":  "no such property",
		"gst:filesrc location=hush": "failed: Resource not found",
		"gst:videotestsrc ! video/x-raw,format=GRAY8 ! appsink": "not 8-bit colour",
		"gst:videotestsrc ! video/x-raw,width=4112,height=4096": "past the limit",
	} {
		t.Run(want, func(t *testing.T) {
			camera := start(t, at(source), Options{})
			err := camera.change()
			camera.stop()
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error()+camera.log.String(), "hush")
		})
	}
}

func TestInvalidSourceEndsRun(t *testing.T) {
	camera := NewCamera(at("usb:"), Options{})
	require.ErrorContains(t, camera.Run(t.Context()), "usb:0")
	_, err := camera.Next(t.Context())
	require.ErrorIs(t, err, ErrStopped)
}
