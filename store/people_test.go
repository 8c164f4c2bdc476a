package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"lintel/face"
	"lintel/store/keyring"
)

const (
	masterPath     = "keys/master.key"
	slotsPath      = "keys/people.keys"
	sparePath      = "keys/people.keys.spare"
	peopleMarkPath = "keys/people.mark"
)

func enrolment(seed byte) Enrolment {
	source := rand.NewChaCha8([32]byte{seed})
	crop := face.NewImage(112, 112)
	_, _ = source.Read(crop.Pix)
	v := make([]float32, 512)
	for i := range v {
		v[i] = rand.New(source).Float32() - 0.5
	}
	return Enrolment{Template{Model: "model", Embedding: face.Unit(v).Pack(), Source: fmt.Sprint("digest", seed), Traits: face.Traits{Width: 80, Quality: 0.5}}, crop}
}

func open(tb testing.TB, dir string) *People {
	tb.Helper()
	p, err := OpenPeople(dir)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = p.Close() })
	return p
}

// enrolled returns a closed data folder that holds the named people.
func enrolled(t *testing.T, names ...string) (dir string, people []Person) {
	dir = filepath.Join(t.TempDir(), "data")
	p := open(t, dir)
	for i, name := range names {
		person, err := p.Create(name, enrolment(byte(i)))
		require.NoError(t, err)
		people = append(people, person)
	}
	require.NoError(t, p.Close())
	return dir, people
}

func everyone(p *People) (map[string]Person, error) {
	all := map[string]Person{}
	return all, p.Each(func(person Person) error { all[person.ID] = person; return nil })
}

func requireEveryone(t require.TestingT, p *People, want ...Person) {
	all, err := everyone(p)
	require.NoError(t, err)
	require.ElementsMatch(t, want, slices.Collect(maps.Values(all)))
}

func files(t *testing.T, dir string) map[string][]byte {
	all := map[string][]byte{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			all[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return all
}

func put(t require.TestingT, dir, name string, content []byte) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
}

func putAll(t require.TestingT, dir string, all map[string][]byte) {
	require.NoError(t, errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, keysFolder), 0o700)))
	for name, content := range all {
		put(t, dir, name, content)
	}
}

func TestPeopleFollowAModelAcrossRestarts(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		dir := t.TempDir()
		p, model := open(t, dir), map[string]Person{}
		var ids []string
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 6).Draw(rt, "steps") {
			if step == 0 || len(ids) == 0 {
				name := rapid.String().Draw(rt, "name")
				person, err := p.Create(name)
				require.NoError(rt, err)
				require.Regexp(rt, `^p[a-z0-9]{15}$`, person.ID)
				require.Equal(rt, name, person.Name)
				model[person.ID], ids = person, append(ids, person.ID)
				continue
			}
			id := ids[rapid.IntRange(0, len(ids)-1).Draw(rt, "who")]
			_, present := model[id]
			var want error
			if !present {
				want = ErrNotFound
			}
			switch step {
			case 1:
				e := enrolment(rapid.Byte().Draw(rt, "seed"))
				person, err := p.Add(id, e)
				require.ErrorIs(rt, err, want)
				if present {
					added := person.Templates[len(model[id].Templates)]
					e.Template.ID, e.Template.Added = added.ID, added.Added
					require.Equal(rt, e.Template, added)
					crop, err := p.Crop(id, added.ID)
					require.NoError(rt, err)
					require.Equal(rt, e.Crop, crop)
					model[id] = person
				}
			case 2:
				require.ErrorIs(rt, p.Remove(id), want)
				delete(model, id)
			case 3:
				require.NoError(rt, p.Close())
				p = open(t, dir)
				name, ok := p.Name(id)
				require.Equal(rt, present, ok)
				require.Equal(rt, model[id].Name, name)
			}
		}
		requireEveryone(rt, p, slices.Collect(maps.Values(model))...)
		require.NoError(rt, p.Close())
	})
}

func TestFilesArePrivateAndHoldNothingInClear(t *testing.T) {
	dir, _ := enrolled(t, "Ada Lovelace")
	e := enrolment(0)
	all := files(t, dir)
	require.ElementsMatch(t, []string{peopleFile, logFile, masterPath, slotsPath, sparePath, peopleMarkPath}, slices.Collect(maps.Keys(all)))
	for _, content := range all {
		for _, plain := range [][]byte{[]byte("Lovelace"), []byte(e.Template.Source), e.Crop.Pix[:16], encodeEmbedding(e.Template.Embedding)[:16]} {
			require.False(t, bytes.Contains(content, plain))
		}
	}
	for name, want := range map[string]fs.FileMode{".": 0o700, keysFolder: 0o700, peopleFile: 0o600, logFile: 0o600, sparePath: 0o600, masterPath: 0o600, slotsPath: 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		require.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestReadingWritesNothing(t *testing.T) {
	dir, people := enrolled(t, "Ada")
	before := files(t, dir)
	p := open(t, dir)
	requireEveryone(t, p, people...)
	require.ErrorIs(t, p.Remove("nobody"), ErrNotFound)
	require.ErrorIs(t, p.Remove(""), ErrNotFound)
	require.NoError(t, p.Close())
	require.Equal(t, before, files(t, dir))
}

// This is also the state after a crash within Remove.
func TestOlderFilesReviveNobodyWhileOneKeyFileIsLeft(t *testing.T) {
	dir, people := enrolled(t, "Ada", "Bob")
	ada, before := people[0], files(t, dir)
	p := open(t, dir)
	slot, _, _ := p.keys.Find(ada.ID)
	seed := slot[idSize:][:32]
	require.NoError(t, p.Remove(ada.ID))
	require.NoError(t, p.db.Load().view(func(tx *bolt.Tx) error {
		require.Equal(t, 1, tx.Bucket([]byte(cropsBucket)).Stats().KeyN)
		return nil
	}))
	require.NoError(t, p.Close())
	require.True(t, bytes.Contains(before[slotsPath], seed))
	after := files(t, dir)
	for _, left := range []string{slotsPath, sparePath} {
		putAll(t, dir, before)
		put(t, dir, left, after[left])
		p = open(t, dir)
		requireEveryone(t, p, people[1])
		_, err := p.Crop(ada.ID, ada.Templates[0].ID)
		require.ErrorIs(t, err, ErrNotFound)
		require.NoError(t, p.Close())
		for name, content := range files(t, dir) {
			require.False(t, bytes.Contains(content, seed), name)
		}
	}
}

func TestAKeyTornByAPowerCutIsPassedOver(t *testing.T) {
	for _, tail := range []int{7, keyring.SlotSize, keyring.SlotSize + 9} {
		dir, people := enrolled(t, "Ada")
		put(t, dir, slotsPath, append(files(t, dir)[slotsPath], make([]byte, tail)...))
		p := open(t, dir)
		bob, err := p.Create("Bob")
		require.NoError(t, err)
		require.NoError(t, p.Close())
		requireEveryone(t, open(t, dir), people[0], bob)
	}
}

func TestAnInterruptedFirstStartIsCompleted(t *testing.T) {
	for _, absent := range [][]string{{}, {logFile}, {logFile, peopleFile}, {logFile, peopleFile, sparePath}, {logFile, peopleFile, sparePath, slotsPath}} {
		dir, _ := enrolled(t)
		for _, name := range append(absent, peopleMarkPath) {
			require.NoError(t, os.Remove(filepath.Join(dir, name)))
		}
		p := open(t, dir)
		requireEveryone(t, p)
		require.Empty(t, p.Repairs())
	}
}

func TestRefusalsLeaveTheFilesAlone(t *testing.T) {
	otherDir, _ := enrolled(t, "Eve", "Mal")
	other := files(t, otherDir)
	each := func(harm func(path string) error, names ...string) func(string) {
		return func(dir string) {
			for _, name := range names {
				require.NoError(t, harm(filepath.Join(dir, name)))
			}
		}
	}
	remove := func(names ...string) func(string) { return each(os.RemoveAll, names...) }
	cut := func(size int64, names ...string) func(string) {
		return each(func(path string) error { return os.Truncate(path, size) }, names...)
	}
	for name, c := range map[string]struct {
		harm func(dir string)
		want error
	}{
		"no master key":      {remove(masterPath), ErrKeys},
		"no key file":        {remove(slotsPath, sparePath), ErrKeys},
		"no keys folder":     {remove(keysFolder), ErrKeys},
		"empty master key":   {cut(0, masterPath), ErrKeys},
		"empty key file":     {cut(0, slotsPath, sparePath), ErrKeys},
		"older key file":     {cut(keyring.SlotSize, slotsPath, sparePath), ErrKeys},
		"another master key": {func(dir string) { put(t, dir, masterPath, other[masterPath]) }, ErrKeys},
		"another database":   {func(dir string) { put(t, dir, peopleFile, other[peopleFile]) }, ErrKeys},
		"newer format": {func(dir string) {
			p := open(t, dir)
			require.NoError(t, p.db.Load().update(func(tx *bolt.Tx) error { return putFormat(tx, formatVersion+1) }))
			require.NoError(t, p.Close())
		}, ErrNewer},
		"newer format, damaged": {func(dir string) {
			p := open(t, dir)
			p.tally.Load().Format++
			p.writeMark()
			require.NoError(t, p.Close())
			cut(0, peopleFile)(dir)
		}, ErrNewer},
	} {
		dir, _ := enrolled(t, "Ada")
		c.harm(dir)
		before := files(t, dir)
		for range 2 { // a refusal must not keep the lock
			_, err := OpenPeople(dir)
			require.ErrorIs(t, err, c.want, name)
		}
		require.Equal(t, before, files(t, dir), name)
	}
}

func TestARecordIsValidOnlyInItsOwnPlace(t *testing.T) {
	dir, people := enrolled(t, "Ada", "Bob")
	p := open(t, dir)
	ada, err := p.Add(people[0].ID, enrolment(9))
	require.NoError(t, err)
	bob := people[1]
	require.NoError(t, p.update(func(tx *txn) error {
		copyValue := func(bucket, from, to string) error { return tx.put(bucket, to, bytes.Clone(tx.get(bucket, from))) }
		return errors.Join(copyValue(peopleBucket, ada.ID, bob.ID), copyValue(cropsBucket, ada.ID+ada.Templates[0].ID, ada.ID+ada.Templates[1].ID))
	}))
	_, err = p.Crop(ada.ID, ada.Templates[1].ID)
	require.ErrorIs(t, err, ErrDamaged)
	all, err := everyone(p)
	require.ErrorIs(t, err, ErrDamaged)
	require.ErrorContains(t, err, bob.ID)
	require.Equal(t, map[string]Person{ada.ID: ada}, all)

	require.NoError(t, p.Remove(bob.ID))
	requireEveryone(t, p, ada)
}

func TestADamagedKeyIsNotTakenForARemoval(t *testing.T) {
	dir, _ := enrolled(t, "Ada")
	slots := files(t, dir)[slotsPath]
	clear(slots[keyring.SlotSize+idSize:])
	put(t, dir, slotsPath, slots)
	put(t, dir, sparePath, slots)
	_, err := everyone(open(t, dir))
	require.ErrorIs(t, err, ErrDamaged)
}

func TestOneOfManyFirstStartsGetsTheFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	var starts errgroup.Group
	winners := make(chan *People, 8)
	for range cap(winners) {
		starts.Go(func() error {
			p, err := OpenPeople(dir)
			if err == nil {
				winners <- p
			} else if errors.Is(err, ErrLocked) {
				return nil
			}
			return err
		})
	}
	require.NoError(t, starts.Wait())
	require.Len(t, winners, 1)
	p := <-winners
	ada, err := p.Create("Ada")
	require.NoError(t, err)
	require.NoError(t, p.Close())
	requireEveryone(t, open(t, dir), ada)
	require.Len(t, files(t, dir), 6)
}

func TestConcurrentUse(t *testing.T) {
	p := open(t, t.TempDir())
	fill(t, p, 2*eachBatch+1, face.Image{})
	ada, err := p.Create("Ada")
	require.NoError(t, err)
	var users errgroup.Group
	for i := range 8 {
		users.Go(func() error { _, err := p.Add(ada.ID, enrolment(byte(i))); return err })
	}
	seen := 0
	require.NoError(t, p.Each(func(person Person) error {
		if seen++; seen%100 == 0 && person.ID != ada.ID {
			return p.Remove(person.ID)
		}
		return nil
	}))
	require.NoError(t, users.Wait())
	require.Equal(t, 2*eachBatch+2, seen)
	ada, err = p.Get(ada.ID)
	require.NoError(t, err)
	require.Len(t, ada.Templates, 8)
}

func TestAFailedEnrolmentAddsNothing(t *testing.T) {
	dir, people := enrolled(t, "Ada")
	p, bad := open(t, dir), enrolment(2)
	bad.Crop.Width = 5
	_, err := p.Add(people[0].ID, enrolment(1), bad)
	require.ErrorContains(t, err, "crop")
	_, err = p.Create("Bob", bad)
	require.Error(t, err)
	requireEveryone(t, p, people...)
}

// fill enrols n people as Create does, without waiting for the disk each time.
func fill(tb testing.TB, p *People, n int, crop face.Image) {
	e := enrolment(0)
	e.Crop = crop
	var ids []string
	for range n {
		ids = append(ids, NewID("p"))
	}
	require.NoError(tb, p.keys.Add(ids...))
	for batch := range slices.Chunk(ids, 2000) {
		require.NoError(tb, p.update(func(tx *txn) (err error) {
			for _, id := range batch {
				err = errors.Join(err, p.put(tx, &Person{ID: id, Name: "Person " + id, Created: time.Now()}, []Enrolment{e}))
			}
			return err
		}))
	}
}
