package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"lintel/face"
)

const (
	masterPath = "keys/master.key"
	slotsPath  = "keys/people.keys"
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
	require.ElementsMatch(t, []string{peopleFile, masterPath, slotsPath}, slices.Collect(maps.Keys(all)))
	for _, content := range all {
		for _, plain := range [][]byte{[]byte("Lovelace"), []byte(e.Template.Source), e.Crop.Pix[:16], encodeEmbedding(e.Template.Embedding)[:16]} {
			require.False(t, bytes.Contains(content, plain))
		}
	}
	for name, want := range map[string]fs.FileMode{".": 0o700, keysFolder: 0o700, peopleFile: 0o600, masterPath: 0o600, slotsPath: 0o600} {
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

// This is also the state after a crash between Remove's two steps.
func TestAnOlderDatabaseRevivesNobody(t *testing.T) {
	dir, people := enrolled(t, "Ada", "Bob")
	ada, before := people[0], files(t, dir)
	p := open(t, dir)
	s, _, _ := p.keys.find(ada.ID)
	require.NoError(t, p.Remove(ada.ID))
	require.NoError(t, p.db.view(func(tx *bolt.Tx) error {
		require.Equal(t, 1, tx.Bucket([]byte(cropsBucket)).Stats().KeyN)
		return nil
	}))
	_, err := p.Create("enrolled later")
	require.NoError(t, err)
	require.NoError(t, p.Close())
	require.True(t, bytes.Contains(before[slotsPath], s.seed()))
	require.False(t, bytes.Contains(files(t, dir)[slotsPath], s.seed()))

	put(t, dir, peopleFile, before[peopleFile])
	p = open(t, dir)
	requireEveryone(t, p, people[1])
	_, err = p.Crop(ada.ID, ada.Templates[0].ID)
	require.ErrorIs(t, err, ErrNotFound)
}

func TestAKeyTornByAPowerCutIsPassedOver(t *testing.T) {
	for _, tail := range []int{7, slotSize, slotSize + 9} {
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
	for _, absent := range [][]string{{peopleFile}, {peopleFile, slotsPath}} {
		dir, _ := enrolled(t)
		for _, name := range absent {
			require.NoError(t, os.Remove(filepath.Join(dir, name)))
		}
		requireEveryone(t, open(t, dir))
	}
}

func TestRefusalsLeaveTheFilesAlone(t *testing.T) {
	otherDir, _ := enrolled(t, "Eve", "Mal")
	other := files(t, otherDir)
	remove := func(name string) func(string) {
		return func(dir string) { require.NoError(t, os.RemoveAll(filepath.Join(dir, name))) }
	}
	cut := func(name string, size int64) func(string) {
		return func(dir string) { require.NoError(t, os.Truncate(filepath.Join(dir, name), size)) }
	}
	for name, c := range map[string]struct {
		harm func(dir string)
		want error
	}{
		"no master key":      {remove(masterPath), ErrKeys},
		"no key file":        {remove(slotsPath), ErrKeys},
		"no keys folder":     {remove(keysFolder), ErrKeys},
		"empty master key":   {cut(masterPath, 0), ErrKeys},
		"empty key file":     {cut(slotsPath, 0), ErrKeys},
		"older key file":     {cut(slotsPath, slotSize), ErrKeys},
		"another master key": {func(dir string) { put(t, dir, masterPath, other[masterPath]) }, ErrKeys},
		"another database":   {func(dir string) { put(t, dir, peopleFile, other[peopleFile]) }, ErrKeys},
		"empty database":     {cut(peopleFile, 0), ErrDamaged},
		"short database":     {cut(peopleFile, 3*int64(os.Getpagesize())), ErrDamaged},
		"not a database":     {func(dir string) { put(t, dir, peopleFile, []byte("hello")) }, ErrDamaged},
		"newer format": {func(dir string) {
			p := open(t, dir)
			require.NoError(t, p.db.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(versionKey, number(formatVersion+1)) }))
			require.NoError(t, p.Close())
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
	clear(slots[slotSize+idSize:])
	put(t, dir, slotsPath, slots)
	_, err := everyone(open(t, dir))
	require.ErrorIs(t, err, ErrDamaged)
}

func TestDamageGivesErrorsAndNeverWrongData(t *testing.T) {
	dir := t.TempDir()
	p := open(t, dir)
	fill(t, p, 40, face.Image{})
	want, err := everyone(p)
	require.NoError(t, err)
	require.NoError(t, p.Close())
	whole, page := files(t, dir)[peopleFile], os.Getpagesize()
	whole = whole[:(len(bytes.TrimRight(whole, "\x00"))/page+1)*page]

	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	for range 400 {
		harmed, at := bytes.Clone(whole), random.IntN(len(whole)/page)*page
		switch random.IntN(3) {
		case 0:
			harmed = harmed[:at]
		case 1:
			clear(harmed[at : at+page])
		case 2:
			harmed[at+random.IntN(64)] ^= 1 << random.IntN(8)
		}
		require.NoError(t, os.Remove(filepath.Join(dir, peopleFile)))
		put(t, dir, peopleFile, harmed)
		p, err := OpenPeople(dir)
		if err == nil {
			var got map[string]Person
			got, err = everyone(p)
			for id, person := range got {
				require.Equal(t, want[id], person)
			}
			require.NoError(t, p.Close())
		}
		if err != nil {
			require.True(t, errors.Is(err, ErrDamaged) || errors.Is(err, ErrKeys), err)
			noticed++
		}
	}
	require.Greater(t, noticed, 200)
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
	require.Len(t, files(t, dir), 3)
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

func TestAKillLosesNothingAcknowledged(t *testing.T) {
	const variable = "LINTEL_TEST_ENROL_UNTIL_KILLED"
	if dir := os.Getenv(variable); dir != "" {
		fmt.Println("started -")
		for p, i := open(t, dir), 0; ; i++ {
			person, err := p.Create("Ada", enrolment(1))
			require.NoError(t, err)
			if i%2 == 0 {
				fmt.Println("kept", person.ID)
			} else {
				require.NoError(t, p.Remove(person.ID))
				fmt.Println("removed", person.ID)
			}
		}
	}
	dir, fate := t.TempDir(), map[string]string{}
	for round := range 20 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+dir)
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		lines := bufio.NewScanner(out)
		for n := 0; lines.Scan(); n++ {
			if n == round/4 {
				time.Sleep(time.Duration(round) * 150 * time.Microsecond)
				require.NoError(t, child.Process.Kill())
			}
			what, id, _ := strings.Cut(lines.Text(), " ")
			fate[id] = what
		}
		require.ErrorContains(t, child.Wait(), "killed")
		p := open(t, dir)
		all, err := everyone(p)
		require.NoError(t, err)
		for id, what := range fate {
			_, present := all[id]
			require.Equal(t, what == "kept", present, what)
		}
		require.NoError(t, p.Close())
	}
	require.Greater(t, len(fate), 20)
}

// fill enrols n people as Create does, without waiting for the disk each time.
func fill(tb testing.TB, p *People, n int, crop face.Image) {
	e := enrolment(0)
	e.Crop = crop
	var ids []string
	var slots []byte
	for range n {
		ids = append(ids, NewID("p"))
		s := p.keys.newSlot(ids[len(ids)-1], random(seedSize))
		slots = append(slots, s[:]...)
	}
	_, err := p.keys.file.WriteAt(slots, int64(p.keys.size())*slotSize)
	require.NoError(tb, errors.Join(err, p.keys.load()))
	for batch := range slices.Chunk(ids, 2000) {
		require.NoError(tb, p.update(func(tx *txn) (err error) {
			for _, id := range batch {
				err = errors.Join(err, p.put(tx, &Person{ID: id, Name: "Person " + id, Created: time.Now()}, []Enrolment{e}))
			}
			return err
		}))
	}
}
