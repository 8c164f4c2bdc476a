package store_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/store"
)

type folder struct {
	*testing.T
	dir string
}

func (f folder) open(use func(*store.People)) {
	require.NoError(f, store.FinishRestore(f.dir))
	people, err := store.OpenPeople(f.dir)
	require.NoError(f, err)
	use(people)
	require.NoError(f, people.Close())
}

func (f folder) enrol(name string) (id string) {
	id = store.NewID("p")
	f.open(func(p *store.People) {
		require.NoError(f, p.Commit(store.Batch{Create: []store.Person{{ID: id, Name: name}}}))
	})
	return id
}

func (f folder) remove(id string) { f.open(func(p *store.People) { require.NoError(f, p.Remove(id)) }) }

func (f folder) names() (names []string) {
	f.open(func(p *store.People) {
		require.NoError(f, p.Each(func(person store.Person) error { names = append(names, person.Name); return nil }))
	})
	return names
}

// backup returns what restores the folder as it is now.
func (f folder) backup() func(*store.Staging) error {
	files := map[string]*bytes.Buffer{}
	f.open(func(p *store.People) {
		require.NoError(f, p.Copy(func(name string, _ int64, content io.WriterTo) error {
			files[name] = new(bytes.Buffer)
			_, err := content.WriteTo(files[name])
			return err
		}))
	})
	return func(s *store.Staging) error {
		for name, content := range files {
			require.NoError(f, s.Put(name, bytes.NewReader(content.Bytes())))
		}
		_, err := s.Settle()
		return err
	}
}

func TestNoOrderOfRestoresRevivesTheRemoved(t *testing.T) {
	f := folder{t, t.TempDir()}
	ada := f.enrol("Ada")
	monday := f.backup()
	bob := f.enrol("Bob")
	f.enrol("Cy")
	tuesday := f.backup()
	f.remove(ada)
	f.remove(bob)

	require.ErrorIs(t, store.Restore(f.dir, false, monday), store.ErrOccupied)
	require.NoError(t, store.Restore(f.dir, true, monday))
	require.Empty(t, f.names())
	require.NoError(t, store.Restore(f.dir, false, tuesday))
	require.Equal(t, []string{"Cy"}, f.names())

	require.NoError(t, os.Remove(filepath.Join(f.dir, store.MasterKeyFile)))
	require.NoError(t, os.Remove(filepath.Join(f.dir, "keys", "people.keys")))
	require.NoError(t, store.Restore(f.dir, true, tuesday))
	require.Equal(t, []string{"Cy"}, f.names(), "even with only the spare keys left")
}

func TestARestoreThatIsCutShortLeavesTheOldOrTheNew(t *testing.T) {
	source := folder{t, t.TempDir()}
	source.enrol("New")
	fill := source.backup()
	// cut leaves the unpacked backup under that name, and the folder without some of its own.
	cut := func(name string, gone ...string) folder {
		f, aside := folder{t, t.TempDir()}, filepath.Join(t.TempDir(), "aside")
		f.enrol("Old")
		require.Error(t, store.Restore(f.dir, true, func(s *store.Staging) error {
			require.ErrorIs(t, store.FinishRestore(f.dir), store.ErrLocked)
			require.NoError(t, errors.Join(fill(s), os.Rename(s.Dir, aside)))
			return io.ErrUnexpectedEOF
		}))
		require.NoError(t, os.Rename(aside, filepath.Join(f.dir, name)))
		for _, name := range gone {
			require.NoError(t, os.RemoveAll(filepath.Join(f.dir, name)))
		}
		return f
	}
	f := cut("restore.staging")
	require.Equal(t, []string{"Old"}, f.names())
	require.NoDirExists(t, filepath.Join(f.dir, "restore.staging"))
	for _, gone := range [][]string{nil, {"keys"}, {"people.db"}, {"keys", "people.db"}} {
		require.Equal(t, []string{"New"}, cut("restore.ready", gone...).names())
	}
}

func TestAKeyThatSystemdHoldsStaysOutOfTheFolder(t *testing.T) {
	credentials := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(credentials, "master.key"), bytes.Repeat([]byte{7}, 32), 0o600))
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)
	source, target := folder{t, t.TempDir()}, folder{t, t.TempDir()}
	source.enrol("Ada")
	require.NoError(t, store.Restore(target.dir, false, source.backup()))
	require.Equal(t, []string{"Ada"}, target.names())
	require.NoFileExists(t, filepath.Join(target.dir, store.MasterKeyFile))
}
