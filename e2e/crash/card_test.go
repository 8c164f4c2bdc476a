//go:build crash

package crash

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"

	"lintel/agent/api"
)

// inOwnMounts runs the test again where it may mount, and reports whether this is that run.
func inOwnMounts(t *testing.T) bool {
	const inside = "LINTEL_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inside+"=1")
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return false
}

// onSmallDisk has a folder of its own, that has been used.
func onSmallDisk(t *testing.T) (*site, *work) {
	s := newSite(t)
	require.NoError(t, syscall.Mount("tmpfs", s.data, "tmpfs", 0, "size=16m,mode=700"))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(s.data, syscall.MNT_DETACH)) })
	return s, s.used(20)
}

// limps sees that the daemon tells of the disk, knows everyone, and opens the door.
func (w *work) limps(fault string) {
	w.eventually("the fault is told", func() bool { return strings.Contains(strings.Join(storageFaults(w.Context(), w.client), ""), fault) })
	require.Contains(w, w.must("status"), fault)
	people, err := call(w, api.ListPeople, api.None{})
	require.NoError(w, err)
	require.Len(w, people, len(w.acknowledged.named("person")))
	for _, p := range people {
		standing, err := call(w, api.GetPermit, p.ID)
		require.NoError(w, err)
		require.Equal(w, w.acknowledged[p.Name].suspended, standing.Suspended)
	}
	before := len(w.relay.Unlocks())
	require.NoError(w, w.do("unlock"))
	w.eventually("the door opens", func() bool { return len(w.relay.Unlocks()) > before })
}

func TestAFullDisk(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	s, w := onSmallDisk(t)
	filler := filepath.Join(s.data, "filler")
	fill := func() { require.ErrorIs(t, os.WriteFile(filler, make([]byte, 16<<20), 0o600), syscall.ENOSPC) }
	var daemon *process
	daemon, w.client = s.serve()
	fill()
	w.limps("the disk is full")
	require.NoError(t, w.do("suspension"), "it needs no new room")
	var err error
	for err == nil {
		err = w.do("enrolment")
	}
	require.ErrorContains(t, err, "no space left")
	daemon.kill()

	daemon, w.client = s.serve()
	w.limps("the disk is full")
	daemon.kill()
	require.NoError(t, os.Remove(filepath.Join(s.data, "people.db")))
	fill()
	_, w.client = s.serve()
	w.limps("restored in memory only")

	require.NoError(t, os.Remove(filler))
	s.eventually("changes are taken again", func() bool { return w.do("enrolment") == nil })
	found, err := read(t.Context(), w.client)
	require.NoError(t, err)
	require.Equal(t, w.acknowledged, found.facts)
}

func TestAReadOnlyDisk(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	s, w := onSmallDisk(t)
	remount := func(flags uintptr) { require.NoError(t, syscall.Mount("", s.data, "", syscall.MS_REMOUNT|flags, "")) }
	for _, damaged := range []bool{false, true} {
		if damaged {
			require.NoError(t, os.Truncate(filepath.Join(s.data, "people.db"), 100))
			require.NoError(t, os.Truncate(filepath.Join(s.data, "journal.db"), 100))
		}
		remount(syscall.MS_RDONLY)
		var daemon *process
		daemon, w.client = s.serve()
		w.limps("read-only")
		require.ErrorContains(t, w.do("suspension"), "read-only")
		remount(0)
		s.eventually("changes are taken again", func() bool { return w.do("suspension") == nil })
		daemon.kill()
	}
}

// written is the bytes that the kernel will send to the disk for a process, less the file system's own journal.
func (p *process) written(t *testing.T) int {
	return testkit.ProcNumber(t, p.Process.Pid, "io", "write_bytes")
}

// quiet waits until nothing has been written for longer than deliveries are held back.
func (s *site) quiet() {
	w := s.watch()
	defer w.Close()
	for began := time.Now(); w.SetReadDeadline(time.Now().Add(1500*time.Millisecond)) == nil && w.await("", 1); {
		require.Less(s, time.Since(began), 30*time.Second, "the daemon goes on writing")
	}
}

func TestAnIdleDaemonWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.used(20)
	daemon, _ := s.serve()
	s.quiet()
	// The full run outlasts the first scrub, and the timers that tick each minute.
	idle, w, before := min(75*time.Second, time.Duration(*kills)*150*time.Millisecond), s.watch(), daemon.written(t)
	defer w.Close()
	require.NoError(t, w.SetReadDeadline(time.Now().Add(idle)))
	require.False(t, w.await("", 1))
	require.Equal(t, before, daemon.written(t))
	s.figure("0 bytes in %v", idle)
}

func TestBytesWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	w := s.used(10)
	// A stretch ends with a reply, and holds so many of one kind.
	type stretch struct {
		kind          string
		count, endsAt int
	}
	var stretches []stretch
	r := s.record(func() {
		var daemon *process
		daemon, w.client = s.serve()
		w.calls = 0
		var events int
		for _, kind := range []string{"start", "enrolment", "suspension", "removal", "unlock"} {
			count := min(100, *kills/5)
			switch kind {
			case "start":
				count = 0
			case "removal":
				count = min(count, len(w.acknowledged.named("person"))-3)
			}
			for range count {
				if require.NoError(t, w.do(kind)); kind == "unlock" {
					time.Sleep(100 * time.Millisecond) // so that no two share a write
				}
			}
			s.quiet()
			verdict, err := call(w, api.VerifyEvents, "")
			require.NoError(t, err)
			if kind == "unlock" {
				kind, count = "event", int(verdict.Events)-events
			}
			events, stretches = int(verdict.Events), append(stretches, stretch{kind, count, w.calls})
		}
		daemon.signal(syscall.SIGTERM)
	})
	run, replies := r.replay(nil), 0
	for _, c := range r.calls {
		if run.do(c); !c.isReply() {
			continue
		}
		if replies++; len(stretches) > 0 && replies == stretches[0].endsAt {
			if n := stretches[0].count; n > 0 {
				s.figure("%s: %d KB and %.1f syncs each, over %d", stretches[0].kind, run.blocks*block/n>>10, float64(run.syncs)/float64(n), n)
			}
			stretches, run.blocks, run.syncs = stretches[1:], 0, 0
		}
	}
	require.Empty(t, stretches)
}
