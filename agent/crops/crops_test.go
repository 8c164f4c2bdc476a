package crops

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/face"
	"lintel/store"
)

type door struct {
	*Keeper
	people *store.People
	person store.Person
}

func scenario(t *testing.T, test func(*testing.T, door)) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		people, err := store.OpenPeople(dir)
		require.NoError(t, err)
		defer people.Close()
		journal, err := store.OpenJournal(dir)
		require.NoError(t, err)
		defer journal.Close()
		person, err := people.Create("Ada")
		require.NoError(t, err)
		test(t, door{New(store.NewSightings(journal, people), slog.New(slog.DiscardHandler)), people, person})
	})
}

// see publishes a match of the owner, or else a stranger, and returns the event's id.
func (d door) see(owner string, publish func(event.Event)) string {
	e := event.New(event.Unknown, "hall", time.Now())
	e.Sighting = &event.Sighting{Box: [4]int{-5, 10, 50, 60}}
	if owner != "" {
		e.Type, e.Person = event.Match, &event.Person{ID: owner}
	}
	d.Publish([]event.Event{e}, face.Frame{Image: face.NewImage(64, 64)}, publish)
	return e.ID
}

func ignore(event.Event) {}

func (d door) drain(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	require.NoError(t, d.Run(ctx))
}

func TestTheEventComesFirstAndNeverWaitsForTheDisk(t *testing.T) {
	scenario(t, func(t *testing.T, d door) {
		published := 0
		first := d.see(d.person.ID, func(e event.Event) {
			require.True(t, d.Has(e.ID))
			require.Empty(t, d.awaited(e.ID).picture.Pix)
		})
		for range 2 * maxPending {
			d.see(d.person.ID, func(event.Event) { published++ })
		}
		require.Equal(t, 2*maxPending, published)
		d.drain(t)
		picture, err := d.Get(t.Context(), first)
		require.NoError(t, err)
		require.Equal(t, "\xff\xd8", string(picture[:2]))
	})
}

func TestACropLastsAWeekOrAsLongAsItsPerson(t *testing.T) {
	scenario(t, func(t *testing.T, d door) {
		old := d.see(d.person.ID, ignore)
		d.drain(t)
		time.Sleep(usualLife - time.Minute)
		require.True(t, d.Has(old))
		recent := d.see(d.person.ID, ignore)
		time.Sleep(time.Minute)
		require.False(t, d.Has(old))
		d.drain(t)
		oldest, newest := d.Times()
		require.Equal(t, usualLife-time.Minute, newest.Sub(oldest).Truncate(time.Minute))
		require.NoError(t, d.Expire(newest))
		_, err := d.disk.Get(old)
		require.ErrorIs(t, err, store.ErrNotFound)

		require.True(t, d.Has(recent))
		require.NoError(t, d.people.Remove(d.person.ID))
		require.False(t, d.Has(recent))
	})
}

func TestWithoutALifeNoCropIsTaken(t *testing.T) {
	scenario(t, func(t *testing.T, d door) {
		d.SetLife(0)
		require.False(t, d.Has(d.see(d.person.ID, ignore)))
		require.Empty(t, d.queue)
	})
}

func TestStrangersAreKeptOnlyWhileThatIsWanted(t *testing.T) {
	scenario(t, func(t *testing.T, d door) {
		require.False(t, d.Has(d.see("", ignore)))
		require.NoError(t, d.AllowStrangers(true))
		kept := d.see("", ignore)
		d.drain(t)
		require.NoError(t, d.AllowStrangers(true))
		require.True(t, d.Has(kept))

		require.NoError(t, d.AllowStrangers(false))
		require.NoError(t, d.AllowStrangers(true))
		again := d.see("", ignore)
		d.drain(t)
		require.False(t, d.Has(kept))
		require.True(t, d.Has(again))
	})
}
