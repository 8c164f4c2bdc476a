//go:build crash

package crash

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// recording is a real run, at any moment of which the power can then be cut.
type recording struct {
	*site
	before folder
	calls  []systemCall
	// promised is what holds once the daemon has answered so many requests, and last what holds at the end.
	promised func(replies int) promise
	last     promise
	// examine is inspect, with whatever the case adds.
	examine func(data string) (findings, error)
}

func (s *site) record(run func()) *recording {
	r := &recording{site: s, before: s.files(), examine: s.inspect}
	r.calls = s.trace(run)
	// The model must end as the real folder did, or it has missed a call.
	whole := r.replay(nil)
	for _, c := range r.calls {
		whole.do(c)
	}
	modelled, actual := whole.disk.cut(s.Rand, 1), s.files()
	require.True(s, reflect.DeepEqual(actual, modelled), "%v\n%v", slices.Sorted(maps.Keys(actual)), slices.Sorted(maps.Keys(modelled)))
	return r
}

func (r *recording) replay(forget func(string) bool) *replay {
	return &replay{data: r.data, disk: diskOf(r.before), open: map[int]*descriptor{}, forget: forget}
}

// cutPower tries some moments and the very end, and returns the promises that were broken.
func (r *recording) cutPower(times int, forget func(path string) bool) (broken []error) {
	var moments []int
	counting := r.replay(nil)
	for i, c := range r.calls {
		if counting.do(c) || c.isReply() {
			moments = append(moments, i)
		}
	}
	cutsAt := map[int]int{}
	for range times - 1 {
		cutsAt[moments[r.IntN(len(moments))]]++
	}

	run, replies, after := r.replay(forget), 0, filepath.Join(r.dir, "after the cut")
	cut := func(p promise, chance float64) {
		r.lay(after, run.disk.cut(r.Rand, chance))
		found, err := r.examine(after)
		if err == nil {
			err = p.broken(found)
		}
		if err != nil {
			broken = append(broken, err)
		}
	}
	for i, c := range r.calls {
		if run.do(c); c.isReply() {
			replies++
		}
		for range cutsAt[i] {
			cut(r.promised(replies), []float64{0, 0.2, 0.5, 0.98}[r.IntN(4)])
		}
	}
	cut(r.last, 0)
	return broken
}

func (r *recording) survives(times int) {
	broken := r.cutPower(times, nil)
	require.NoError(r, errors.Join(broken[:min(3, len(broken))]...), "%d of %d", len(broken), times)
	r.figure("%d cuts, none lost", times)
}

// recordDaemon begins with an empty folder.
func recordDaemon(s *site, changes int) *recording {
	var w *work
	// Each promise holds from a number of replies until the next one's.
	from, promises := []int{0}, []promise{{acknowledged: facts{}}}
	r := s.record(func() {
		daemon, client := s.serve()
		w = s.newWork(client)
		for range changes {
			require.NoError(s, w.step())
			promises[len(promises)-1].underWay = w.acknowledged
			from, promises = append(from, w.calls), append(promises, w.promise)
		}
		daemon.signal(syscall.SIGTERM)
	})
	require.Len(s, slices.DeleteFunc(slices.Clone(r.calls), func(c systemCall) bool { return !c.isReply() }), w.calls)
	r.last, r.promised = w.promise, func(replies int) promise {
		i, _ := slices.BinarySearch(from, replies+1)
		return promises[i-1]
	}
	return r
}

// recordCommand records one whose change is acknowledged by its end.
func (w *work) recordCommand(run func()) *recording {
	r, during := w.record(run), w.promise
	if w.underWay != nil {
		w.acknowledged, w.underWay = w.underWay, nil
	}
	r.last, r.promised = w.promise, func(int) promise { return during }
	return r
}

func TestPowerCuts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*site){"daemon": cutDaemon, "re-embedding": cutReembedding, "conversion": cutConversion, "recovery": cutRecovery} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t))
		})
	}
}

func cutDaemon(s *site) {
	r := recordDaemon(s, 100)
	require.True(s, slices.ContainsFunc(r.calls[len(r.calls)/4:], func(c systemCall) bool {
		return strings.HasPrefix(c.name, "renameat") && strings.HasSuffix(string(text(c.args[1])), "people.log.new")
	}), "no snapshot was taken")
	r.survives(share(cuts, 70))

	// The test must fail a program that leaves out a sync.
	failed := tally{}
	for _, file := range []string{"people.db", "people.log", "people.keys", "journal.db"} {
		failed[file] = len(r.cutPower(12, func(path string) bool {
			return strings.HasPrefix(filepath.Base(path), file) && !strings.HasSuffix(path, ".new")
		}))
		require.Positive(s, failed[file], file)
	}
	s.figure("with one file's syncs left out, so many of 12 cuts fail: %s", failed)
}

func cutReembedding(s *site) {
	w := s.used(12)
	s.configure("mfn")
	r := w.recordCommand(func() {
		daemon, _ := s.serve()
		daemon.signal(syscall.SIGTERM)
	})
	r.examine = func(data string) (findings, error) {
		used := s.modelsOf(data)
		require.Len(s, used, 1, "templates of two models")
		return s.inspect(data)
	}
	r.survives(share(cuts, 5))
}

func cutConversion(s *site) {
	w := s.used(20)
	s.launcher = []string{s.onTrial()}
	for range 2 {
		args := w.withdrawal()
		r := w.recordCommand(func() { s.must(args...) })
		r.examine = func(data string) (findings, error) {
			s.failTrial(data)
			return s.inspect(data)
		}
		r.survives(share(cuts, 5))
	}
	s.failTrial(s.data)
	s.launcher = []string{program}
	w.recordCommand(func() { s.must("people", "list") }).survives(share(cuts, 10))
}

func cutRecovery(s *site) {
	w := s.used(30)
	require.NoError(s, os.Truncate(filepath.Join(s.data, "people.db"), 10_000))
	r := w.recordCommand(func() { s.must("people", "list") })
	r.examine = func(data string) (findings, error) { return forgetRepairs(s.inspect(data)) }
	r.survives(share(cuts, 5))
}
