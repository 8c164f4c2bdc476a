//go:build crash

package crash

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lintel/store"
	"lintel/store/durable"
)

// watch tells of writes to the data folder.
type watch struct{ *os.File }

func (s *site) watch() watch {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	require.NoError(s, err)
	for _, dir := range []string{s.data, filepath.Join(s.data, "keys")} {
		_, err := unix.InotifyAddWatch(fd, dir, unix.IN_CREATE|unix.IN_MODIFY|unix.IN_MOVE|unix.IN_DELETE)
		require.NoError(s, err)
	}
	return watch{os.NewFile(uintptr(fd), "inotify")}
}

// await reports whether there were that many writes to files of that prefix, before the watch was closed.
func (w watch) await(prefix string, writes int) bool {
	buffer := make([]byte, 4096)
	for writes > 0 {
		n, err := w.Read(buffer)
		if err != nil {
			return false
		}
		for events := buffer[:n]; len(events) > 0; {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			if bytes.HasPrefix(events[unix.SizeofInotifyEvent:end], []byte(prefix)) {
				writes--
			}
			events = events[end:]
		}
	}
	return true
}

// aim has the process that it is then given killed a moment after one of its first writes to files of that prefix.
func (s *site) aim(prefix string, writes int) func(*process) {
	w, nth, delay := s.watch(), 1+s.IntN(writes), time.Duration(s.IntN(2)*s.IntN(1500))*time.Microsecond
	return func(p *process) {
		go func() {
			<-p.ended
			w.Close()
		}()
		if w.await(prefix, nth) {
			time.Sleep(delay)
			p.kill()
		}
	}
}

// share is a part of all the kills or cuts, in hundredths.
func share(all *int, percent int) int { return max(2, *all*percent/100) }

type tally map[string]int

func (t tally) String() string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(kind, " ", t[kind]))
	}
	return strings.Join(parts, ", ")
}

func TestKills(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*site){
		"daemon":       func(s *site) { killDaemon(s, share(kills, 35), "", 60) },
		"journalling":  func(s *site) { killDaemon(s, share(kills, 15), "journal", 20) },
		"snapshot":     func(s *site) { killDaemon(s, share(kills, 15), "people.log.new", 6) },
		"re-embedding": killReembedding,
		"conversion":   killConversion,
		"recovery":     killRecovery,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t))
		})
	}
}

func killDaemon(s *site, times int, prefix string, writes int) {
	daemon, client := s.serve()
	w, during, inSnapshot := s.newWork(client), tally{}, 0
	for killed := 1; killed <= times; killed++ {
		go s.aim(prefix, writes)(daemon)
		var err error
		for err == nil {
			err = w.step()
		}
		select {
		case <-daemon.ended:
			require.True(s, daemon.killed(), daemon.said.String())
		case <-time.After(10 * time.Second):
			s.Fatal(w.kind, "failed:", err)
		}
		if during[w.kind]++; durable.Exists(filepath.Join(s.data, "people.log.new")) {
			inSnapshot++
		}

		daemon, w.client = s.serve()
		// An unlock is not held up for the disk, so a gap must say that one may be missing.
		var found findings
		s.eventually("the journal has a gap for each kill", func() bool {
			found, err = read(s.Context(), w.client)
			return err != nil || found.journal.GapCount >= killed
		})
		w.settle(found, err)
	}
	daemon.kill()
	w.settle(s.inspect(s.data))
	s.figure("%d kills, %d changes, none lost. A snapshot was half made at %d. Under way: %s", times, w.changes, inSnapshot, during)
}

// modelsOf lists the models that made the templates.
func (s *site) modelsOf(data string) map[string]bool {
	people, err := store.OpenPeople(data)
	require.NoError(s, err)
	defer people.Close()
	used := map[string]bool{}
	require.NoError(s, people.Each(func(p store.Person) error {
		for _, t := range p.Templates {
			used[t.Model] = true
		}
		return nil
	}))
	return used
}

func killReembedding(s *site) {
	w, outcomes, embedders := s.used(12), tally{}, []string{"mfn", "mbf"}
	for range share(kills, 10) {
		before := s.modelsOf(s.data)
		s.configure(embedders[0])
		s.aim("people.", 3)(s.start("serve"))
		w.settle(s.inspect(s.data))
		after := s.modelsOf(s.data)
		require.Len(s, after, 1, "templates of two models")
		if maps.Equal(before, after) {
			outcomes["the old model"]++
		} else {
			outcomes["the new model"]++
			slices.Reverse(embedders)
		}
	}
	s.figure("%d kills, none lost. Left with: %s", share(kills, 10), outcomes)
}

// onTrial installs the program as a bundle that has yet to pass, over data of an earlier format.
func (s *site) onTrial() string {
	home := filepath.Join(s.dir, "updates")
	bundle := filepath.Join(home, "versions", "v9999.0.0")
	binary, err := os.ReadFile(program)
	require.NoError(s, err)
	s.lay(home, folder{"state.json": fmt.Appendf(nil, `{"format": %d}`, store.Format-1), "versions/v9999.0.0/lib/lintel": nil, "versions/v9999.0.0/bin/lintel": binary})
	require.NoError(s, errors.Join(os.Chmod(filepath.Join(bundle, "bin/lintel"), 0o700), os.Symlink(home, filepath.Join(bundle, "lib/lintel/updates"))))
	return filepath.Join(bundle, "bin/lintel")
}

// failTrial has the built program stand in for the release before, by giving the fallback its format.
func (s *site) failTrial(data string) {
	fallback := filepath.Join(data, "fallback-")
	if err := os.Rename(fmt.Sprint(fallback, store.Format-1), fmt.Sprint(fallback, store.Format)); !errors.Is(err, fs.ErrNotExist) {
		require.NoError(s, err)
	}
}

// withdrawal is the command that takes something from someone, and sets what it should come to.
func (w *work) withdrawal() []string {
	people := w.acknowledged.named("person")
	name := people[w.IntN(len(people))]
	w.underWay = maps.Clone(w.acknowledged)
	if f := w.underWay[name]; !f.suspended {
		f.suspended = true
		w.underWay[name] = f
		return []string{"people", "suspend", name}
	}
	delete(w.underWay, name)
	return []string{"people", "remove", name}
}

func killConversion(s *site) {
	w, trial, during := s.used(20), s.onTrial(), tally{}
	before, promised := s.files(), w.promise
	for killed := 0; killed < share(kills, 15); {
		if len(w.acknowledged.named("person")) < 3 {
			s.lay(s.data, before)
			w.promise = promised
		}
		run := func(stage string, writes int, args ...string) {
			kill := s.aim("", writes)
			p := s.start(args...)
			if killed < share(kills, 15) {
				kill(p)
			}
			if <-p.ended; p.killed() {
				killed++
				during[stage]++
			} else if require.True(s, p.ProcessState.Success(), p.said.String()); w.underWay != nil && stage != "going back" {
				w.acknowledged, w.underWay = w.underWay, nil
			}
		}
		s.launcher = []string{trial}
		stage := "copying"
		if s.IntN(2) == 0 {
			s.must(w.withdrawal()...)
			require.DirExists(s, filepath.Join(s.data, fmt.Sprint("fallback-", store.Format-1)))
			w.acknowledged, stage = w.underWay, "the trial"
		}
		run(stage, 5, w.withdrawal()...)
		s.failTrial(s.data)
		s.launcher = []string{program}
		run("going back", 16, "people", "list")
		w.settle(s.inspect(s.data))
	}
	s.figure("%d kills, none lost. During: %s", share(kills, 15), during)
}

// forgetRepairs leaves out the report of a repair that the test has called for.
func forgetRepairs(found findings, err error) (findings, error) {
	found.faults = slices.DeleteFunc(found.faults, func(f string) bool { return strings.Contains(f, "nothing was lost") })
	return found, err
}

func killRecovery(s *site) {
	w := s.used(30)
	for killed := 0; killed < share(kills, 10); {
		require.NoError(s, os.Truncate(filepath.Join(s.data, "people.db"), s.Int64N(16<<10)))
		kill := s.aim("", 12)
		p := s.start("people", "list")
		kill(p)
		if <-p.ended; p.killed() {
			killed++
		}
		w.settle(forgetRepairs(s.inspect(s.data)))
	}
	s.figure("%d kills, none lost", share(kills, 10))
}
