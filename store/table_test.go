package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func withJournal(t *testing.T) (*People, *Journal) {
	dir := t.TempDir()
	j, err := OpenJournal(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return open(t, dir), j
}

func TestATablesValueIsValidOnlyInItsOwnPlace(t *testing.T) {
	p, _ := withJournal(t)
	table := NewTable[string](p, "roles")
	require.NoError(t, table.Change(nil, map[string]string{"a": "admin", "b": "viewer", "c": "viewer"}))
	require.NoError(t, table.Change([]string{"c"}, nil))
	require.NoError(t, p.update(func(tx *txn) error { return tx.put("roles", "b", tx.get("roles", "a")) }))
	all, err := table.All()
	require.ErrorIs(t, err, ErrDamaged)
	require.Equal(t, map[string]string{"a": "admin"}, all)
}

func TestALedgerKeepsItsNewestAndPagesBack(t *testing.T) {
	p, j := withJournal(t)
	j.Limit = 20
	ledger := NewLedger[int](j, p)
	for i := range 7 {
		require.NoError(t, ledger.Append(i))
	}
	values, next, err := ledger.Before(0, 2)
	require.NoError(t, err)
	require.Equal(t, []int{6, 5}, values)
	values, next, err = ledger.Before(next, 2)
	require.NoError(t, err)
	require.Equal(t, []int{4, 3}, values)
	require.Zero(t, next)
}

func TestSightingsAreBounded(t *testing.T) {
	p, j := withJournal(t)
	s := NewSightings(j, p)
	require.NoError(t, s.AllowStrangers(true))
	put := func(events string) (kept string) {
		for _, e := range events {
			require.NoError(t, s.Put(string(e), Strangers, []byte{byte(e)}, 3))
		}
		for _, e := range "abcdefg" {
			picture, _ := s.Get(string(e))
			kept += string(picture)
		}
		return kept
	}
	require.Equal(t, "bcd", put("abcd"))
	require.NoError(t, s.DeleteBefore("d"))
	require.Equal(t, "def", put("ef"))
	require.Equal(t, "efg", put("g"))
}
