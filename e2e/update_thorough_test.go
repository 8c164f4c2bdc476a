//go:build thorough

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/updates"
	"lintel/store"
	"lintel/testkit"
)

// edit is a change to the source of a version yet to come.
type edit struct{ file, old, new string }

// bundleWith builds the real program with those edits.
func (in *installation) bundleWith(version string, edits ...edit) string {
	replaced := map[string]string{}
	for i, e := range edits {
		file := filepath.Join(testkit.Root(), e.file)
		source, err := os.ReadFile(cmp.Or(replaced[file], file))
		require.NoError(in, err)
		require.Contains(in, string(source), e.old)
		replaced[file] = in.path(fmt.Sprint("edit", i))
		require.NoError(in, os.WriteFile(replaced[file], []byte(strings.Replace(string(source), e.old, e.new, 1)), 0o600))
	}
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{replaced})
	require.NoError(in, os.WriteFile(in.path("overlay"), overlay, 0o600))
	return in.bundle(version, in.build(version, "-overlay", in.path("overlay")), program+"-capture")
}

func TestUpdatesThatConvertTheData(t *testing.T) {
	in := install(t)
	in.enrolClipPeople("A", "B", "C")
	run[object](in.site, "tokens", "add", "old", "--role", "admin")
	converts := []edit{
		{"store/database.go", "formatVersion = ", "formatVersion = 1 + "},
		{"store/database.go", "return nil // Here a later format", "return d.bolt.Update(func(tx *bolt.Tx) error { return putFormat(tx, formatVersion) }) //"},
	}
	blind := in.bundleWith("v9999.0.0", append(converts, edit{"inference/embed.go", "models.Feed(input, crop)", "clear(input.Pix)"})...)
	good := in.bundleWith("v9999.0.1", converts...)
	in.boot()
	seal := run[store.Report](in.site, "events", "verify")[0].Seal

	in.allow(15, "")
	command := in.start("update", blind)
	in.eventually("it is on trial", func() bool { return in.vitals().Version == "v9999.0.0" })
	require.Contains(t, in.try("tokens", "revoke", "old").stderr, store.ErrFrozen.Error())
	run[object](in.site, "people", "suspend", "C")
	require.Contains(t, in.try("people", "resume", "C").stderr, store.ErrFrozen.Error())
	run[object](in.site, "people", "remove", "B")
	require.Error(t, command.Wait())
	require.Contains(t, command.output(), "went back: recognition: a test face scores")

	in.runs(in.packaged)
	require.Len(t, run[object](in.site, "people", "list"), 2)
	require.Contains(t, in.try("people", "show", "C", "--json").stdout, `"suspended":true`)
	require.Contains(t, in.try("events").stdout, "the events and changes of its trial are missing")
	require.Zero(t, in.try("events", "verify", "--seal", seal).status)

	in.allow(60, "")
	require.Zero(t, in.update(good).status)
	in.runs("v9999.0.1")
	require.False(t, run[updates.Status](in.site, "update", "status")[0].Busy)
	in.eventually("changes are taken again", func() bool { return in.try("tokens", "revoke", "old").status == 0 })
	require.Zero(t, in.try("events", "verify", "--seal", seal).status)
	left, _ := filepath.Glob(in.path("data/fallback*"))
	require.Empty(t, left)
}
