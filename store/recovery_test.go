package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"lintel/face"
	"lintel/store/durable"
	"lintel/store/keyring"
)

// holdings is all that a reader can get from the store, by a name for each part.
type holdings map[string]string

func holdingsOf(t require.TestingT, p *People) holdings {
	all := holdings{}
	require.NoError(t, p.Each(func(person Person) error {
		all["person "+person.ID] = person.Name
		for _, template := range person.Templates {
			all["template "+template.ID] = string(template.Embedding.Codes)
			if crop, err := p.Crop(person.ID, template.ID); !errors.Is(err, ErrNotFound) {
				require.NoError(t, err)
				all["crop "+template.ID] = string(crop.Pix)
			}
		}
		return nil
	}))
	policy, err := p.Permits(func(id string, permit []byte) error { all["permit "+id] = string(permit); return nil })
	require.NoError(t, err)
	if policy != nil {
		all["policy"] = string(policy)
	}
	tokens, err := NewTable[string](p, "tokens").All()
	require.NoError(t, err)
	for key, value := range tokens {
		all["token "+key] = value
	}
	return all
}

// history is a folder in which much was given, and then some of each kind was taken away.
type history struct {
	dir         string
	older, last map[string][]byte
	want        holdings
}

func newHistory(t *testing.T) history {
	h := history{dir: filepath.Join(memoryDir(t), "data")}
	p, tokens := open(t, h.dir), map[string]string{"kept": "a", "revoked": "b"}
	additions, permits := make([]Addition, 30), map[string][]byte{}
	for i := range additions {
		additions[i] = Addition{Name: fmt.Sprint("Person ", i), Enrolments: []Enrolment{smallEnrolment(i), smallEnrolment(100 + i)}}
	}
	people, err := p.AddAll(additions)
	require.NoError(t, err)
	for _, person := range people {
		permits[person.ID] = []byte("every door")
	}
	require.NoError(t, errors.Join(p.Commit(Batch{Permits: permits, Policy: []byte("two rules")}), NewTable[string](p, "tokens").Change(nil, tokens)))
	h.older = files(t, h.dir)

	require.NoError(t, p.Remove(people[0].ID))
	_, err = p.RemoveTemplates(people[1].ID, people[1].Templates[0].ID)
	require.NoError(t, err)
	require.NoError(t, p.Commit(Batch{Policy: []byte("one rule")}))
	require.NoError(t, NewTable[string](p, "tokens").Change([]string{"revoked"}, nil))
	_, err = p.Create("Late", smallEnrolment(99))
	require.NoError(t, err)
	require.NoError(t, p.Commit(Batch{Permits: map[string][]byte{people[2].ID: []byte("suspended")}}))
	h.want = holdingsOf(t, p)
	require.NoError(t, p.Close())
	h.last = files(t, h.dir)
	return h
}

func smallEnrolment(seed int) Enrolment {
	e := enrolment(byte(seed))
	e.Crop = face.Image{Width: 8, Height: 8, Pix: e.Crop.Pix[:3*8*8]}
	return e
}

// memoryDir spares hundreds of repairs the wait for a disk.
func memoryDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "lintel")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// harm damages one file, and says how.
func (h history) harm(t *testing.T, random *rand.Rand, name string) string {
	content := bytes.Clone(h.last[name])
	at := random.IntN(len(bytes.TrimRight(content, "\x00")))
	how := []string{"flip", "flip a header", "zero", "cut", "empty", "older", "delete", "repeat a page"}[random.IntN(8)]
	switch page := at &^ 4095; how {
	case "flip":
		content[at] ^= 1 << random.IntN(8)
	case "flip a header":
		content[min(page+at%64, len(content)-1)] ^= 1 << random.IntN(8)
	case "zero":
		clear(content[at:min(at+4096, len(content))])
	case "cut":
		content = content[:at]
	case "empty":
		content = nil
	case "older":
		content = h.older[name]
	case "repeat a page":
		from := random.IntN(len(content)) &^ 4095
		copy(content[page:], content[from:min(from+4096, len(content))])
	}
	if put(t, h.dir, name, content); how == "delete" {
		require.NoError(t, os.Remove(filepath.Join(h.dir, name)))
	}
	return fmt.Sprint(name, ": ", how, " at ", at)
}

var peopleFiles = []string{peopleFile, peopleFile, peopleFile, logFile, slotsPath, sparePath, peopleMarkPath}

// requireWhole also destroys the database, to see that the log was made whole.
func (h history) requireWhole(t *testing.T, p *People, how string) {
	require.True(t, maps.Equal(h.want, holdingsOf(t, p)), how)
	p.Scrub(t.Context())
	require.NoError(t, NewTable[string](p, "other").Put("key", "value"), how)
	require.NoError(t, errors.Join(p.Check(), p.Close(), os.Remove(p.path())), how)
	p = open(t, h.dir)
	require.True(t, maps.Equal(h.want, holdingsOf(t, p)), how)
	require.NoError(t, p.Close())
}

func TestDamageToAnyOneFileLosesNothing(t *testing.T) {
	h, random := newHistory(t), rand.New(rand.NewPCG(1, 2))
	for _, running := range []bool{false, true} {
		reported := 0
		for range 80 {
			putAll(t, h.dir, h.last)
			var p *People
			if running {
				p = open(t, h.dir)
			}
			how := h.harm(t, random, peopleFiles[random.IntN(len(peopleFiles))])
			if !running {
				p = open(t, h.dir)
			}
			require.NoError(t, p.Check(), how)
			reported += len(p.Repairs())
			h.requireWhole(t, p, how)
		}
		require.Greater(t, reported, 40)
	}
}

func TestDamageToBothCopiesUndoesNothing(t *testing.T) {
	h, random := newHistory(t), rand.New(rand.NewPCG(3, 4))
	lossy := 0
	for range 200 {
		putAll(t, h.dir, h.last)
		how := h.harm(t, random, peopleFile) + ", " + h.harm(t, random, logFile)
		p := open(t, h.dir)
		got := holdingsOf(t, p)
		for part, value := range got {
			require.True(t, value == h.want[part] || value == LostPermit, "%s came back after %s", part, how)
		}
		if !maps.Equal(got, h.want) {
			require.Contains(t, strings.Join(p.Repairs(), ""), "was damaged too", how)
			lossy++
		}
		history{dir: h.dir, want: got}.requireWhole(t, p, how)
	}
	require.InDelta(t, 100, lossy, 90)
}

func TestALostSuspensionCostsLittleElse(t *testing.T) {
	h := newHistory(t)
	log := bytes.Clone(h.last[logFile])
	log[len(log)-int(tallyFrameSize)-1] ^= 1
	put(t, h.dir, logFile, log)
	put(t, h.dir, peopleFile, nil)
	p := open(t, h.dir)
	got, differ := holdingsOf(t, p), 0
	for part, value := range h.want {
		if value == "suspended" {
			require.Equal(t, LostPermit, got[part])
			require.Contains(t, p.Repairs()[0], strings.TrimPrefix(part, "permit "))
		}
		if got[part] != value {
			differ++
		}
	}
	require.Less(t, differ, len(h.want)/8)
	require.Equal(t, log, files(t, h.dir)[logFile+damagedSuffix])
}

func TestInASiteAPersonInDoubtIsLeftOutWhole(t *testing.T) {
	dir, people := enrolled(t, "Ada")
	p, ada := open(t, dir), people[0].ID
	require.NoError(t, p.Replica().Receive(Delivery{Notes: []Note{{ID: ada, Value: []byte("note"), Personal: true}}}))
	require.NoError(t, errors.Join(p.Commit(Batch{Permits: map[string][]byte{ada: []byte("suspended")}}), p.Close()))
	log := files(t, dir)[logFile]
	put(t, dir, logFile, log[:len(log)-int(tallyFrameSize)-1])
	put(t, dir, peopleFile, nil)
	p = open(t, dir)
	require.Empty(t, holdingsOf(t, p))
	require.Regexp(t, "missing: 1.*come back from the site", p.Repairs()[0])
}

func TestAnOlderDatabaseIsSetAsideAndBroughtForward(t *testing.T) {
	h := newHistory(t)
	put(t, h.dir, peopleFile, h.older[peopleFile])
	p := open(t, h.dir)
	require.Equal(t, h.want, holdingsOf(t, p))
	require.Len(t, p.Repairs(), 1)
	require.Regexp(t, "older copy.*nothing was lost", p.Repairs()[0])
	require.Equal(t, h.older[peopleFile], files(t, h.dir)[peopleFile+damagedSuffix])
	require.NoError(t, os.Remove(filepath.Join(h.dir, ReportFile)))
	require.Empty(t, p.Repairs())
}

// afterOneChange is a folder before and after the removal of Ada, or her suspension.
func afterOneChange(t *testing.T, remove bool) (h history, ada Person) {
	dir, people := enrolled(t, "Ada", "Bob")
	h, ada = history{dir: dir, older: files(t, dir)}, people[0]
	p := open(t, dir)
	if remove {
		require.NoError(t, p.Remove(ada.ID))
	} else {
		require.NoError(t, p.Commit(Batch{Permits: map[string][]byte{ada.ID: []byte("suspended")}}))
	}
	h.want = holdingsOf(t, p)
	require.NoError(t, p.Close())
	h.last = files(t, dir)
	return h, ada
}

func TestEitherCopyAloneKeepsTheLastChange(t *testing.T) {
	for _, remove := range []bool{false, true} {
		h, ada := afterOneChange(t, remove)
		for _, newer := range [][]string{{logFile}, {peopleFile}, {logFile, peopleFile}} {
			putAll(t, h.dir, h.older)
			for _, name := range newer {
				put(t, h.dir, name, h.last[name])
			}
			p := open(t, h.dir)
			if _, err := p.keys.Cipher(ada.ID); remove {
				require.ErrorIs(t, err, ErrNotFound, newer)
				require.Equal(t, h.last[sparePath], files(t, h.dir)[sparePath])
				require.Contains(t, p.Repairs()[0], "destroyed again")
			} else {
				require.Empty(t, p.Repairs(), "a crash leaves the same")
			}
			h.requireWhole(t, p, fmt.Sprint(newer))
		}
	}
}

func TestAChangeThatWasTornInTheLogIsDropped(t *testing.T) {
	h, _ := afterOneChange(t, false)
	putAll(t, h.dir, h.older)
	p := open(t, h.dir)
	h.want = holdingsOf(t, p)
	require.NoError(t, p.Close())
	h.last[logFile][len(h.older[logFile])+frameHeader] ^= 1
	put(t, h.dir, logFile, h.last[logFile])
	p = open(t, h.dir)
	require.Empty(t, p.Repairs())
	h.requireWhole(t, p, "torn")
}

func TestNoLossGoesUntold(t *testing.T) {
	h := newHistory(t)
	for told, harm := range map[string]func(){
		"People who are missing, to enrol again: 30.": func() {
			for _, name := range []string{peopleFile, logFile, peopleMarkPath} {
				require.NoError(t, os.Remove(filepath.Join(h.dir, name)))
			}
		},
		"must then be enrolled again: 2.": func() { // the first is that of the one who was removed
			for _, name := range []string{slotsPath, sparePath} {
				put(t, h.dir, name, slices.Concat(h.last[name][:keyring.SlotSize], bytes.Repeat([]byte(name), 2*keyring.SlotSize)[:2*keyring.SlotSize], h.last[name][3*keyring.SlotSize:]))
			}
		},
	} {
		putAll(t, h.dir, h.last)
		harm()
		p := open(t, h.dir)
		require.Len(t, p.Repairs(), 1)
		require.Contains(t, p.Repairs()[0], told)
		require.NoError(t, p.Close())
	}
}

// cp empties a file and then fills it, and a check may come in between.
func TestACopyThatIsHalfMadeIsMendedAsDamage(t *testing.T) {
	h := newHistory(t)
	p := open(t, h.dir)
	copying, err := os.Create(p.path())
	require.NoError(t, err)
	require.NoError(t, p.Check())
	_, err = copying.Write(h.older[peopleFile])
	require.NoError(t, errors.Join(err, copying.Close(), p.Check()))
	require.Len(t, p.Repairs(), 1)
	require.Regexp(t, "was damaged.*nothing was lost", p.Repairs()[0])
	h.requireWhole(t, p, "half a copy")
}

func TestALossFoundWhileRunningWaitsForARestart(t *testing.T) {
	h := newHistory(t)
	p := open(t, h.dir)
	put(t, h.dir, peopleFile, nil)
	put(t, h.dir, logFile, h.older[logFile])
	require.ErrorContains(t, p.Check(), "restart Lintel")
	_, err := p.Create("Eve")
	require.ErrorContains(t, err, "restart Lintel")
	require.NoError(t, p.Close())
	require.NotContains(t, holdingsOf(t, open(t, h.dir)), "token revoked")
}

func TestAnyOneByteOfTheMasterKeyIsMended(t *testing.T) {
	h := newHistory(t)
	for _, at := range []int{0, 17, keyring.MasterSize - 1} {
		master := bytes.Clone(h.last[masterPath])
		master[at] ^= byte(255 - at)
		put(t, h.dir, masterPath, master)
		p := open(t, h.dir)
		require.Equal(t, h.want, holdingsOf(t, p))
		require.NoError(t, p.Close())
		require.Equal(t, h.last[masterPath], files(t, h.dir)[masterPath])
	}
}

func TestAPageThatLeadsToItselfIsNotFollowed(t *testing.T) {
	h := newHistory(t)
	p := open(t, h.dir)
	var root uint64
	require.NoError(t, p.db.Load().view(func(tx *bolt.Tx) error { root = uint64(tx.Bucket([]byte(peopleBucket)).Root()); return nil }))
	looped := bytes.Clone(h.last[peopleFile])
	page := looped[int(root)*os.Getpagesize():]
	const kindAt, branch, firstChildAt = 8, 1, 24
	require.EqualValues(t, branch, binary.NativeEndian.Uint16(page[kindAt:]))
	binary.NativeEndian.PutUint64(page[firstChildAt:], root)

	put(t, h.dir, peopleFile, looped)
	h.requireWhole(t, p, "while running")
	putAll(t, h.dir, h.last)
	put(t, h.dir, peopleFile, looped)
	h.requireWhole(t, open(t, h.dir), "at start")
}

// Rot changes no file's time.
func TestSilentDamageIsMendedWhenItIsRead(t *testing.T) {
	h := newHistory(t)
	for name, find := range map[string]func(*People){"read": func(p *People) { holdingsOf(t, p) }, "scrub": func(p *People) { p.Scrub(t.Context()) }} {
		putAll(t, h.dir, h.last)
		p, rotten := open(t, h.dir), bytes.Clone(h.last[peopleFile])
		require.NoError(t, p.view(func(tx *txn) error {
			return tx.each(cropsBucket, "", func(_, crop []byte) error { rotten[bytes.Index(rotten, crop)]++; return nil })
		}))
		put(t, h.dir, peopleFile, rotten)
		p.stamp = durable.StampOf(p.path())
		find(p)
		require.Len(t, p.Repairs(), 1, name)
		h.requireWhole(t, p, name)
	}
}

func TestSnapshotsBoundTheLogWhileChangesGoOn(t *testing.T) {
	h := newHistory(t)
	p := open(t, h.dir)
	var writers errgroup.Group
	for range 4 {
		writers.Go(func() (err error) {
			for i := 0; i < 40 && err == nil; i++ {
				var person Person
				if person, err = p.Create("Visitor", enrolment(1)); err == nil && i > 0 {
					err = p.Remove(person.ID)
				}
			}
			return err
		})
	}
	require.NoError(t, writers.Wait())
	require.NoError(t, p.Close())
	p = open(t, h.dir)
	require.NoError(t, p.Commit(Batch{Policy: []byte("last")}))
	h.want = holdingsOf(t, p)
	require.Empty(t, p.Repairs())
	require.NoError(t, p.Close())
	require.LessOrEqual(t, durable.StampOf(filepath.Join(h.dir, logFile)).Size, 2*p.tally.Load().Bytes+snapshotSlack)
	h.requireWhole(t, open(t, h.dir), "after snapshots")
}

func TestACopyIsAWholeFolder(t *testing.T) {
	h, copied := newHistory(t), map[string][]byte{}
	p := open(t, h.dir)
	require.NoError(t, p.Copy(func(name string, size int64, content io.WriterTo) error {
		var file bytes.Buffer
		n, err := content.WriteTo(&file)
		require.Equal(t, size, n)
		copied[name] = file.Bytes()
		return err
	}))
	require.NoError(t, p.Close())
	putAll(t, h.dir, copied)
	p = open(t, h.dir)
	require.Empty(t, p.Repairs())
	h.requireWhole(t, p, "a copy")
	require.Subset(t, slices.Collect(maps.Keys(files(t, h.dir))), peopleFiles)
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(frameMagic+"\x00\x00\x00\x20"), []byte("key"), []byte("value"))
	f.Fuzz(func(t *testing.T, noise, key, value []byte) {
		_, _ = decodeTally(noise)
		want := record{"bucket", append(key[:min(len(key), 100):min(len(key), 100)], 1), append(bytes.Clone(value), 1)}
		log, err := os.Create(filepath.Join(t.TempDir(), logFile))
		require.NoError(t, err)
		defer log.Close()
		w := newFrameWriter(log, 0, []byte("secret"))
		_, _ = w.Write(noise)
		w.end += int64(len(noise))
		w.record(7, want)
		_, _ = w.Write(noise)
		require.NoError(t, w.Flush())
		found := 0
		whole, err := readFrames(log, 0, durable.StampOf(log.Name()).Size, []byte("secret"), func(got frame) error {
			require.Equal(t, frame{change: 7, record: want}, got)
			found++
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, 1, found)
		require.Equal(t, len(noise) == 0, whole)
	})
}
