package replica

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/fleet"
	"lintel/agent/gallery"
	"lintel/face"
	"lintel/store"
)

type folder struct {
	testing.TB
	*Replica
	rules   *access.Book
	dir     string
	changed []string
	role    fleet.Role
}

func (f *folder) Changed(ids ...string) { f.changed = append(f.changed, ids...) }
func (f *folder) Share(string)          {}
func (f *folder) Role() fleet.Role      { return f.role }

func newFolder(tb testing.TB) *folder {
	f := &folder{TB: tb, dir: tb.TempDir()}
	f.open()
	tb.Cleanup(func() { _ = f.people.Close() })
	return f
}

func (f *folder) open() {
	people, err := store.OpenPeople(f.dir)
	require.NoError(f, err)
	g, err := gallery.Load(people, "standard")
	require.NoError(f, err)
	f.rules, err = access.Open(people, g, access.Site{Zone: time.UTC, Doors: access.Doors{"front"}, ClockTrusted: func() bool { return true }})
	require.NoError(f, err)
	f.Replica, err = Open(people, g, f.rules)
	require.NoError(f, err)
	f.Node, f.Received = f, func(Receipt) {}
}

func (f *folder) restart() {
	require.NoError(f, f.people.Close())
	f.open()
}

func (f *folder) read(id string, last fleet.Facts) fleet.Record {
	record, err := f.Read(id, last)
	require.NoError(f, err)
	return record
}

func (f *folder) apply(record fleet.Record) {
	require.NoError(f, f.Apply([]fleet.Change{{Record: record, Kept: []byte("kept")}}))
}

func cropOf(shade byte) face.Image {
	crop := face.NewImage(112, 112)
	crop.Pix[0] = shade
	return crop
}

// enrol returns the record of someone with a face and the front door.
func (f *folder) enrol(name string, shade byte) fleet.Record {
	view := gallery.View{Sample: face.Sample{Model: "theirs", Embedding: face.Embedding{0.6, 0.8}}, Crop: cropOf(shade)}
	enrolled, err := f.gallery.Enrol(gallery.Enrolment{Name: name, Source: name, Views: []gallery.View{view}, Force: true})
	require.NoError(f, err)
	_, err = f.rules.Edit(access.Edit{Person: enrolled.Person.ID, Lists: access.Lists{Doors: []string{"front"}}})
	require.NoError(f, err)
	return f.read(enrolled.Person.ID, nil)
}

func (f *folder) opensFor(id string) bool { return f.rules.Decide(id, "front", time.Now()).Granted }

func TestWhatIsReceivedCountsAndIsNoEdit(t *testing.T) {
	manager, door := newFolder(t), newFolder(t)
	ada := manager.enrol("Ada", 1)
	require.Contains(t, manager.changed, ada.ID)
	door.apply(ada)
	require.Empty(t, door.changed)
	for range 2 {
		require.True(t, door.opensFor(ada.ID))
		require.Equal(t, ada, door.read(ada.ID, ada.Facts))
		door.restart()
	}

	door.apply(fleet.Record{ID: ada.ID, Erased: true})
	require.False(t, door.opensFor(ada.ID))
	require.True(t, door.disk.Erased(ada.ID, 0), "their key is destroyed")
	require.True(t, door.read(ada.ID, nil).Erased)
}

func TestTheFleetsCopyGoesWithThePersonsKey(t *testing.T) {
	f := newFolder(t)
	ada := f.enrol("Ada", 1)
	require.NoError(t, f.Apply([]fleet.Change{{Record: ada, Same: true, Kept: []byte("Ada's record")}}))
	_, err := f.gallery.Remove(ada.ID)
	require.NoError(t, err)
	f.restart()

	require.NoError(t, f.EachKept(func(string, []byte) { t.Error("it can still be read") }))
	ids, err := f.IDs()
	require.NoError(t, err)
	require.Contains(t, ids, ada.ID, "or the site would never hear of it")
	require.True(t, f.read(ada.ID, nil).Erased)
}

func TestThoseErasedOnLeavingAreNotTakenForRemoved(t *testing.T) {
	f := newFolder(t)
	ada := f.enrol("Ada", 1)
	require.NoError(t, f.Clear())
	f.restart()
	require.Equal(t, fleet.Record{ID: ada.ID}, f.read(ada.ID, nil))

	f.apply(ada)
	f.restart()
	require.True(t, f.opensFor(ada.ID))
	_, err := f.gallery.Remove(ada.ID)
	require.NoError(t, err)
	require.True(t, f.read(ada.ID, nil).Erased)
}

func TestASuspensionAndALockdownCountThoughTheyCannotBeStored(t *testing.T) {
	f := newFolder(t)
	ada := f.enrol("Ada", 1)
	require.NoError(t, f.people.Close())
	delete(ada.Facts, "active")
	lockdown := fleet.Record{ID: lockdownID, Facts: fleet.Facts{lockdownFact: []byte(lockedDown + "x")}}
	require.Error(t, f.Apply([]fleet.Change{{Record: ada}, {Record: lockdown}}))
	require.False(t, f.opensFor(ada.ID))
	require.True(t, f.LockedDown())
}

func TestWhatALaterReleaseAddsOutlastsAnEdit(t *testing.T) {
	later, f := newFolder(t), newFolder(t)
	ada := later.enrol("Ada", 1)
	_, err := later.rules.SetHoliday(access.Holiday{Name: "New Year", From: "2027-01-01"})
	require.NoError(t, err)
	policy := later.read(policyID, nil)
	for key, value := range policy.Facts {
		policy.Facts[key] = bytes.Replace(value, []byte(`"name"`), []byte(`"region":"north","name"`), 1)
	}
	ada.Facts["card/\x00 of a new kind"], ada.Facts["template/new"] = []byte("\x00\x00\x00\x01"), []byte("new")
	records := []fleet.Record{ada, policy, later.read(textsID, nil), {ID: lockdownID, Facts: fleet.Facts{lockdownFact: []byte(lifted + "x")}}}
	for _, record := range records {
		record.Facts["unheard of"] = []byte("yes")
		f.apply(record)
	}
	for _, record := range records {
		require.Equal(t, record, f.read(record.ID, record.Facts))
	}

	_, err = f.rules.Edit(access.Edit{Person: ada.ID, Suspended: new(true)})
	require.NoError(t, err)
	_, err = f.rules.SetHoliday(access.Holiday{Name: "May Day", From: "2027-05-01"})
	require.NoError(t, err)
	want := maps.Clone(ada.Facts)
	delete(want, "active")
	require.Equal(t, want, f.read(ada.ID, ada.Facts).Facts)
	edited := f.read(policyID, policy.Facts).Facts
	require.Subset(t, edited, policy.Facts)
	require.Len(t, edited, len(policy.Facts)+1)
}

func TestAPolicyThatWasBegunAnewIsNoEdit(t *testing.T) {
	site, f := newFolder(t), newFolder(t)
	require.NoError(t, site.rules.ReadyForSite("hall"))
	_, err := f.rules.SetHoliday(access.Holiday{Name: "May Day", From: "2027-05-01"})
	require.NoError(t, err)
	require.Empty(t, f.read(policyID, site.read(policyID, nil).Facts).Facts)
	require.Empty(t, f.read(textsID, fleet.Facts{"text/c": []byte("\x00\x00\x00\x01{\"id\":\"c\"}")}).Facts)
}

func TestWhatCountsInMemoryAloneCanBeTakenBack(t *testing.T) {
	for _, role := range []fleet.Role{fleet.Door, fleet.Manager} {
		f := newFolder(t)
		f.role = role
		resumed := f.enrol("Ada", 1)
		suspended := fleet.Record{ID: resumed.ID, Facts: maps.Clone(resumed.Facts)}
		delete(suspended.Facts, "active")
		f.apply(suspended)

		unstorable := fleet.Change{Record: fleet.Record{ID: strings.Repeat("x", 1<<16)}, Kept: []byte("x")}
		require.Error(t, f.Apply([]fleet.Change{{Record: resumed, Kept: []byte("second")}, unstorable}))
		require.True(t, f.opensFor(resumed.ID))
		if kept, _ := f.Kept(resumed.ID); role == fleet.Door {
			require.Equal(t, "second", string(kept), "or an older version would pass for news")
			require.Empty(t, f.read(resumed.ID, resumed.Facts).Facts, "so that it is tried again")
		}

		require.NoError(t, f.Apply([]fleet.Change{{Record: suspended, Same: true, Kept: []byte("third")}}))
		require.False(t, f.opensFor(resumed.ID), "it is the same as the disk has, but not as counts")
		require.Equal(t, suspended, f.read(resumed.ID, suspended.Facts))
	}
}

func TestALostLockdownHoldsUntilItIsPutBack(t *testing.T) {
	f := newFolder(t)
	ended := fleet.Record{ID: lockdownID, Facts: fleet.Facts{lockdownFact: []byte(lifted + "x")}}
	f.apply(ended)
	require.NoError(t, f.keep(lockdownNote, nil))
	f.restart()
	require.True(t, f.LockedDown())
	require.Empty(t, f.read(lockdownID, ended.Facts).Facts)
	f.apply(ended)
	require.False(t, f.LockedDown())
}

func TestOnlyTheCropThatAManagerSignedIsEmbedded(t *testing.T) {
	manager, door := newFolder(t), newFolder(t)
	ada, thief := manager.enrol("Ada", 1), manager.enrol("Thief", 2)
	door.apply(ada)
	var embedded []face.Image
	offering := func(id string) CropSource {
		return CropSource{
			Model: "ours", WantsAll: func() bool { return false },
			Fetch: func(_ context.Context, _ string, enough func([]byte) bool) error {
				if crops, _ := manager.Attachment(id); !enough(crops) {
					return errors.New("no more came")
				}
				return nil
			},
			Embed: func(_ context.Context, crop face.Image) (face.Embedding, error) {
				embedded = append(embedded, crop)
				return face.Embedding{1, 0}, nil
			},
		}
	}
	require.Error(t, door.fetchRound(t.Context(), offering(thief.ID)))
	require.Error(t, door.unmatchable("ours"))
	require.NoError(t, door.fetchRound(t.Context(), offering(ada.ID)))
	require.Equal(t, []face.Image{cropOf(1)}, embedded)

	// Its own embedding is no edit, and outlasts the next change of the person.
	require.Equal(t, ada, door.read(ada.ID, ada.Facts))
	ada.Facts[nameFact] = []byte("Ada L")
	door.apply(ada)
	door.restart()
	require.NoError(t, door.unmatchable("ours"))
	lacking, err := door.disk.Lacking()
	require.NoError(t, err)
	require.Empty(t, lacking)
}

func FuzzAttachment(f *testing.F) {
	f.Add(appendCrop(appendCrop(nil, face.NewImage(2, 1)), face.NewImage(1, 1)))
	f.Fuzz(func(t *testing.T, attachment []byte) {
		for sum, crop := range cropsIn(attachment) {
			require.Equal(t, sum, digest(sha256.Sum256(appendCrop(nil, crop))))
		}
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add(store.EncodeTemplate(store.Template{ID: store.NewID("t"), Model: "m", Embedding: face.Embedding{0.6, 0.8}.Pack()}))
	f.Fuzz(func(t *testing.T, record []byte) {
		if template, err := store.DecodeTemplate(record); err == nil {
			again, err := store.DecodeTemplate(store.EncodeTemplate(template))
			require.NoError(t, err)
			require.Equal(t, store.EncodeTemplate(template), store.EncodeTemplate(again))
		}
	})
}

// BenchmarkApply is one batch of a door that joins a large site.
func BenchmarkApply(b *testing.B) {
	const batch = 500
	f := newFolder(b)
	facts := f.enrol("Ada", 1).Facts
	for b.Loop() {
		changes := make([]fleet.Change, batch)
		for i := range changes {
			id := store.NewID("p")
			changes[i] = fleet.Change{Record: fleet.Record{ID: id, Facts: maps.Clone(facts)}, Kept: make([]byte, 1200)}
			changes[i].Facts[nameFact] = []byte(id)
		}
		require.NoError(b, f.Apply(changes))
	}
	b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "people/s")
}
