package update

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/store"
)

// trialOnData is a data folder with two people, a token and an event, and this program on trial over it.
func trialOnData(t *testing.T, formerFormat int) (h Home, dir string, ada, bob store.Person) {
	h, dir = Home{t.TempDir(), "v1.1.0"}, t.TempDir()
	using(t, dir, func(p *store.People, j *store.Journal) {
		ada, _ = p.Create("Ada")
		bob, _ = p.Create("Bob")
		require.NoError(t, errors.Join(tokens(p).Put("old", true), store.NewLedger[string](j, p).Append("before")))
	})
	setState(t, h, state{Progress: Progress{Stage: OnTrial, Version: h.bundle}, Format: formerFormat})
	return h, dir, ada, bob
}

func setState(t *testing.T, h Home, s state) {
	held, err := h.write(s)
	require.NoError(t, err)
	t.Cleanup(func() { held.Close() })
}

func using(t *testing.T, dir string, use func(*store.People, *store.Journal)) {
	p, err := store.OpenPeople(dir)
	require.NoError(t, err)
	j, err := store.OpenJournal(dir)
	require.NoError(t, err)
	use(p, j)
	require.NoError(t, errors.Join(j.Close(), p.Close()))
}

func tokens(p *store.People) store.Table[bool] { return store.NewTable[bool](p, "tokens") }

func revoke(p *store.People) error { return tokens(p).Change([]string{"old"}, nil) }

const formerFormat = store.Format - 1

func TestDataOfTheSameFormatIsLeftAlone(t *testing.T) {
	h, dir, _, _ := trialOnData(t, store.Format)
	require.NoError(t, h.ReadyData(dir))
	using(t, dir, func(p *store.People, _ *store.Journal) { require.NoError(t, revoke(p)) })
	require.NoError(t, Home{Dir: h.Dir}.ReadyData(dir))
	using(t, dir, func(p *store.People, _ *store.Journal) {
		left, err := tokens(p).All()
		require.NoError(t, err)
		require.Empty(t, left)
	})
}

func TestGoingBackToAnotherFormatRevivesNobody(t *testing.T) {
	for name, cutShort := range map[string]bool{"whole": false, "cut short": true} {
		t.Run(name, func(t *testing.T) {
			h, dir, ada, bob := trialOnData(t, formerFormat)
			using(t, dir, func(*store.People, *store.Journal) { require.ErrorIs(t, h.ReadyData(dir), store.ErrLocked) })
			for range 2 { // It crashes, and starts again.
				require.NoError(t, h.ReadyData(dir))
				using(t, dir, func(p *store.People, j *store.Journal) {
					require.ErrorIs(t, revoke(p), store.ErrFrozen)
					_, err := p.Create("Eve")
					require.ErrorIs(t, err, store.ErrFrozen)
					require.NoError(t, store.NewLedger[string](j, p).Append("on trial"))
				})
			}
			using(t, dir, func(p *store.People, _ *store.Journal) {
				require.NoError(t, p.Remove(bob.ID))
				setState(t, h, state{Progress: Progress{Stage: GoingBack, Version: h.bundle}, Format: formerFormat})
				require.NoError(t, h.ReleaseData(dir))
				require.ErrorIs(t, revoke(p), store.ErrFrozen, "it has failed, and is yet to be stopped")
			})
			require.NoError(t, os.WriteFile(filepath.Join(dir, "people.db"), []byte("converted"), 0o600))
			if cutShort {
				fallback, _ := filepath.Glob(filepath.Join(dir, "fallback-*"))
				require.NoError(t, errors.Join(os.Rename(fallback[0], filepath.Join(dir, "fallback.restoring")), os.Remove(filepath.Join(dir, "journal.db"))))
			}

			require.NoError(t, store.RestoreFallback(dir, formerFormat))
			told := 0
			for range 2 {
				require.NoError(t, store.AfterRestoring(dir, func() { told++ }))
			}
			require.Equal(t, 1, told)
			using(t, dir, func(p *store.People, j *store.Journal) {
				_, hasAda := p.Name(ada.ID)
				_, hasBob := p.Name(bob.ID)
				require.True(t, hasAda && !hasBob)
				require.NoError(t, revoke(p))
				changes, _, err := store.NewLedger[string](j, p).Before(0, 10)
				require.NoError(t, err)
				require.Equal(t, []string{"before"}, changes)
				report, err := j.Verify(t.Context(), "", func(store.Record) {})
				require.NoError(t, err)
				require.Empty(t, report.Findings)
			})
		})
	}
}

func TestChangesAreTakenAgainOnceTheVersionIsKept(t *testing.T) {
	h, dir, _, _ := trialOnData(t, formerFormat)
	require.NoError(t, h.ReadyData(dir))
	using(t, dir, func(p *store.People, _ *store.Journal) {
		setState(t, h, state{Kept: Release{Version: h.bundle}, Format: formerFormat})
		require.ErrorIs(t, revoke(p), store.ErrFrozen)
		require.NoError(t, h.ReleaseData(dir))
		require.NoError(t, revoke(p))
	})
	left, _ := filepath.Glob(filepath.Join(dir, "fallback*"))
	require.Empty(t, left)
}
