//go:build crash

package crash

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var harmKinds = []string{"flip", "zero", "truncate"}

func (s *site) harm(content []byte, kind string) []byte {
	content = bytes.Clone(content)
	at := s.IntN(max(1, len(bytes.TrimRight(content, "\x00"))))
	if s.IntN(2) == 0 {
		at = min(at, at&^4095+s.IntN(64)) // where a page says what it is
	}
	switch kind {
	case "flip":
		content[at] ^= byte(1 + s.IntN(255))
	case "zero":
		clear(content[at&^(sector-1) : min(len(content), at+1+s.IntN(8192))])
	default:
		content = content[:at]
	}
	return content
}

func TestDamageToEachFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	w := s.used(60)
	whole, outcomes := s.files(), tally{}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(whole)), func(name string) bool { return len(whole[name]) == 0 })
	for i := range *harms {
		name, kind := names[i%len(names)], harmKinds[i/len(names)%len(harmKinds)]
		harmed, how := maps.Clone(whole), fmt.Sprint(i, ": ", kind, " ", name)
		harmed[name] = s.harm(whole[name], kind)
		s.lay(s.data, harmed)
		if name == "keys/master.key" && (kind == "truncate" || differ(whole[name], harmed[name]) > 1) {
			said, ok := s.try("people", "list")
			require.False(t, ok, how)
			require.Contains(t, said, "cannot be decrypted", how)
			require.Equal(t, harmed, s.files(), how)
			outcomes["the master key was lost, and the files left alone"]++
			continue
		}

		daemon, client := s.serve()
		found, err := read(t.Context(), client)
		require.NoError(t, err, how)
		require.Equal(t, w.acknowledged, found.facts, how)
		w.client = client
		require.NoError(t, w.do("unlock"), how)
		daemon.signal(syscall.SIGTERM)
		require.True(t, daemon.ProcessState.Success(), "%s: %s", how, &daemon.said)
		switch faults := strings.Join(found.faults, ""); {
		case strings.Contains(faults, "nothing was lost"):
			outcomes["repaired"]++
		case !found.journal.Intact:
			require.Contains(t, name, "journal", how)
			outcomes["the journal's loss was reported"]++
		default:
			outcomes["no harm"]++
		}
	}
	s.figure("%d times, in %d files; the gallery was whole and the door opened, unless the key was lost: %s", *harms, len(names), outcomes)
}

func differ(a, b []byte) (n int) {
	for i := range a {
		if a[i] != b[i] {
			n++
		}
	}
	return n
}

func TestAnOlderDatabaseCopiedBackUndoesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	w := s.used(20)
	older, path := s.files()["people.db"], filepath.Join(s.data, "people.db")
	s.must(w.withdrawal()...)
	w.acknowledged = w.underWay
	require.NoError(t, os.WriteFile(path, older, 0o600))
	require.Regexp(t, `Fault +recovery: .*people.db was an older copy.*nothing was lost`, s.must("status"))
	w.settle(forgetRepairs(s.inspect(s.data)))

	require.NoError(t, os.Remove(filepath.Join(s.data, "recovery.txt")))
	var daemon *process
	daemon, w.client = s.serve()
	s.quiet()
	// Or it might look while the copy is half made, and rightly call that damage.
	daemon.whileStopped(s, func() { require.NoError(t, os.WriteFile(path, older, 0o600)) })
	s.eventually("the daemon reports it", func() bool { return strings.Contains(s.must("events", "--type", "health"), "nothing was lost") })
	require.Contains(t, s.must("events", "--type", "health"), "people.db was an older copy")
	require.NoError(t, w.do("suspension"))
	w.settle(forgetRepairs(read(t.Context(), w.client)))
}
