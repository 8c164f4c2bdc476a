package e2e

import (
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/testkit/mqtttest"
)

const passphrase = "five random words do wéll"

// locked adds the passphrase to a command.
func (s *site) locked(args ...string) []string {
	return append(args, "--passphrase-file", s.lay("passphrase", passphrase+"\n"))
}

func (s *site) importPeople(rows string) {
	run[object](s, "people", "import", s.lay("people.csv", "name,cards\n"+rows))
}

func (s *site) dataFiles() map[string]string {
	files := map[string]string{}
	require.NoError(s, filepath.WalkDir(s.path("data"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = s.textOf(path)
		}
		return err
	}))
	return files
}

func TestABackupOfARunningDaemonComesUpOnANewBoard(t *testing.T) {
	old := newSite(t)
	old.configure(twoIdleDoors)
	// As the system service has it.
	old.env = append(old.env, "CREDENTIALS_DIRECTORY="+filepath.Dir(old.lay("credentials/master.key", (rand.Text() + rand.Text())[:32])))
	photos := old.glob("clip_people/A/*")
	run[fileResult](old, "enroll", "Ada", photos[0])
	run[object](old, "access", "group", "add", "Staff")
	run[object](old, "access", "rule", "add", "office", "--group", "Staff", "--door", "front", "--hours", "always")
	run[object](old, "people", "set", "Ada", "--group", "Staff", "--card", "212:7041")
	run[object](old, "tokens", "add", "dashboard", "--role", "viewer")
	daemon := old.serve()
	run[object](old, "door", "lockdown", "lab")
	file := old.path("hall.age")
	run[object](old, old.locked("backup", file)...)
	require.Contains(t, old.try(old.locked("restore", file, "--replace")...).stderr, "stop it first")
	daemon.stop()
	require.NotContains(t, old.textOf(file), "lintel")

	// age takes a passphrase only from a terminal.
	age := exec.Command("script", "-qec", "age -d "+file+" | tar -t", os.DevNull)
	age.Stdin = strings.NewReader(passphrase + "\n")
	listing, err := age.CombinedOutput()
	require.NoError(t, err, "%s", listing)
	require.Contains(t, string(listing), "data/keys/master.key")

	board := newSite(t)
	board.serve().stop()
	restore := board.command("restore", file)
	restore.Stdin = strings.NewReader(passphrase)
	said, err := restore.CombinedOutput()
	require.NoError(t, err, "%s", said)
	require.Contains(t, string(said), "restored 1 person")
	require.Contains(t, string(said), board.path("data/restored.yaml"))
	require.NoError(t, os.Rename(board.path("data/restored.yaml"), board.path("lintel.yaml")))

	board.serve()
	require.Equal(t, "office", board.explain("front", ""))
	for _, command := range [][]string{{"people", "export"}, {"tokens", "list"}, {"identify", photos[0]}} {
		want := old.try(command...)
		require.Zero(t, want.status, want.stderr)
		require.Equal(t, want.stdout, board.try(command...).stdout)
	}
	require.Equal(t, old.textOf(old.path("data/broker.password")), board.textOf(board.path("data/broker.password")))
	require.Regexp(t, "(?i)lab.*lock.*down", board.try("door", "list").stdout)
	run[object](board, "events", "verify")
	require.Contains(t, board.try("events").stdout, "was restored")
	require.True(t, slices.ContainsFunc(run[api.Change](board, "changes"), func(c api.Change) bool { return c.Action == "backup.make" }))
}

func TestRestoringRefusesOrKeepsWhatWasRevoked(t *testing.T) {
	s := bareSite(t)
	file := s.path("hall.age")
	require.Contains(t, s.try(s.locked("backup", file)...).stderr, "nothing to back up")
	s.importPeople("Ada,1:1\nBob,1:2\nCy,1:3\nDee,1:4\nFay,1:6\n")
	require.Contains(t, s.try(s.locked("backup", s.path("people.csv"))...).stderr, "is not a backup")
	require.Contains(t, s.try("backup", file, "--passphrase-file", s.lay("short", "door")).stderr, "12 characters")
	require.NoFileExists(t, file)
	run[object](s, "people", "pin", "Fay", "--draw")
	run[object](s, s.locked("backup", file)...)

	run[object](s, "people", "pin", "Fay", "--remove")
	run[object](s, "people", "remove", "Bob")
	run[object](s, "people", "suspend", "Cy")
	run[object](s, "people", "set", "Dee", "--no-card", "1:4")
	run[object](s, "consent", "withdraw", "Ada")
	s.importPeople("Eve,1:5\n")
	before, sound := s.dataFiles(), s.textOf(file)
	for cause, args := range map[string][]string{
		"already holds people": s.locked(file),
		"passphrase is wrong":  {file, "--replace", "--passphrase-file", s.path("short")},
		"cut short":            s.locked(s.lay("cut.age", sound[:len(sound)-1]), "--replace"),
		"256 MB":               s.locked(s.lay("greedy.age", strings.Replace(sound, " 17\n", " 22\n", 1))),
		"not a file that":      s.locked(s.path("people.csv")),
	} {
		o := s.try(append([]string{"restore"}, args...)...)
		require.Equal(t, 1, o.status, cause)
		require.Contains(t, o.stderr, cause)
		require.True(t, maps.Equal(before, s.dataFiles()), cause)
	}

	restored := run[api.Restored](s, s.locked("restore", file, "--replace")...)[0]
	require.Equal(t, api.Restored{Backup: restored.Backup, People: 4, Own: true, Removed: 1, Narrowed: 4}, restored)
	require.WithinDuration(t, time.Now(), restored.Backup.Time, time.Hour)
	show := func(name string) access.Standing { return run[access.Standing](s, "people", "show", name)[0] }
	require.Len(t, show("Ada").Cards, 1)
	require.Equal(t, access.ConsentWithdrawn, show("Ada").Consent)
	require.True(t, show("Cy").Suspended)
	require.Equal(t, show("Ada").PIN, show("Fay").PIN, "none")
	require.Empty(t, show("Dee").Cards)
	require.Contains(t, s.try("changes").stdout, "person.remove", "the folder's own journal goes on")
	run[object](s, "events", "verify")
}

func TestRestoredMembersOfASiteCatchUp(t *testing.T) {
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{}).URL()
	office, gate := newDevice(t, "office", broker, "").up(), newDevice(t, "gate", broker, "").up()
	office.importPeople("Ada,1:1\nBob,1:2\n")
	office.do("fleet", "init")
	office.admit(gate)
	for _, d := range []*device{office, gate} {
		d.do(d.locked("backup", d.path("backup.age"))...)
	}
	office.do("people", "remove", "Bob")
	office.do("people", "suspend", "Ada")
	revoked := func(d *device) bool {
		return len(run[object](d.site, "people", "list")) == 1 && run[access.Standing](d.site, "people", "show", "Ada")[0].Suspended
	}
	gate.eventually("the door has heard", func() bool { return revoked(gate) })

	gate.daemon.stop()
	office.daemon.stop()
	gate.do(gate.locked("restore", gate.path("backup.age"), "--replace")...)
	require.True(t, revoked(gate), "before it has heard anything")
	board := newDevice(t, "office", broker, "")
	board.do(board.locked("restore", office.path("backup.age"))...)
	board.up().awaitStep(gate.up())
	board.eventually("the new founder has caught up", func() bool { return revoked(board) })
	board.do("people", "resume", "Ada")
	gate.eventually("the door obeys it", func() bool { return !revoked(gate) })
}
