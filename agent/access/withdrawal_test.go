package access

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/secret"
	"lintel/store"
)

// stopped does something to the data folder between two starts.
func (s *site) stopped(do func(dir string, format int) error) {
	require.NoError(s, s.people.Close())
	require.NoError(s, do(s.dir, store.Format-1))
	require.NoError(s, s.open())
}

func TestWhatIsTakenAwayDuringAConvertingTrialOutlastsGoingBack(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "always")
	ada := s.add("Ada", Edit{Lists: Lists{Groups: []string{"staff"}, Doors: []string{"front", "lab"}, Cards: []string{"13900673", "7", "8"}}})
	bob, eve := s.add("Bob", Edit{Lists: frontDoor}), s.add("Eve", Edit{Lists: frontDoor})
	require.NoError(t, failure(s.SetPIN(ada, secret.New("739204"))))
	s.stopped(store.TakeFallback)

	s.edit(ada, Edit{Remove: Lists{Cards: []string{"13900673"}, Groups: []string{"staff"}}})
	s.edit(ada, Edit{Lists: Lists{Cards: []string{"8"}, Doors: []string{"lab"}}})
	require.NoError(t, s.ClearPIN(ada))
	s.edit(ada, Edit{Consent: &ConsentEdit{Withdrawn: true}})
	s.edit(bob, Edit{Suspended: new(true)})
	s.edit(eve, Edit{Suspended: new(true)})
	require.NoError(t, failure(s.gallery.Remove(eve)))
	for _, gives := range []Edit{{Suspended: new(false)}, cards("9"), groups("staff"), {Until: new("2030-01-01")}} {
		gives.Person = bob
		require.ErrorIs(t, failure(s.Edit(gives)), store.ErrFrozen, gives.Parts())
	}
	require.ErrorIs(t, failure(s.SetPIN(bob, secret.New("583017"))), store.ErrFrozen)
	onTrial := slices.Collect(s.Everyone())
	require.Equal(t, "suspended", s.verdict(bob, ""))
	s.restart()
	require.Equal(t, onTrial, slices.Collect(s.Everyone()))

	s.stopped(store.RestoreFallback)
	require.Equal(t, onTrial, slices.Collect(s.Everyone()))
	s.restart() // as after a power cut, before the notes were dropped
	require.NoError(t, store.AfterRestoring(s.dir, func() {}))
	s.restart()
	require.Equal(t, onTrial, slices.Collect(s.Everyone()))
	s.edit(bob, Edit{Suspended: new(false)})
	s.restart()
	require.Equal(t, "personal", s.verdict(bob, ""))
}

func TestADamagedWithdrawalSuspends(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", Edit{Lists: Lists{Doors: []string{"front"}, Cards: []string{"13900673"}}})
	s.stopped(store.TakeFallback)
	s.edit(ada, Edit{Remove: Lists{Cards: []string{"13900673"}}})
	notes, _ := filepath.Glob(filepath.Join(s.dir, "fallback-*", "withdrawal-*"))
	require.Len(t, notes, 1)
	require.NoError(t, os.WriteFile(notes[0], nil, 0o600))
	s.stopped(store.RestoreFallback)
	require.Equal(t, "suspended", s.verdict(ada, ""))
}

func TestALostPermitSuspends(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", Edit{Lists: frontDoor})
	require.NoError(t, s.people.Commit(store.Batch{Permits: map[string][]byte{ada: []byte(store.LostPermit)}}))
	s.restart()
	require.Equal(t, "suspended", s.verdict(ada, ""))
}

func TestALostPermitUndoesNoWithdrawalOfConsent(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", Edit{Consent: &ConsentEdit{Withdrawn: true}})
	require.NoError(t, s.people.Commit(store.Batch{Permits: map[string][]byte{ada: []byte(store.LostPermit)}}))
	s.restart()
	require.True(t, s.Withholds(ada))
	require.Empty(t, s.ConsentsEnded(time.Now()), "nor does it erase")
	_, err := s.Edit(Edit{Person: ada, Suspended: new(false)})
	require.NoError(t, err)
	require.False(t, s.Withholds(ada))
}
