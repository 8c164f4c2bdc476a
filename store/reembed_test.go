package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

func TestReembedChangesAllOrNothing(t *testing.T) {
	dir, people := enrolled(t, "a", "b", "c")
	p := open(t, dir)
	var ids []string
	embeddings := map[string]face.Embedding{}
	for i, person := range people {
		ids, embeddings[person.Templates[0].ID] = append(ids, person.ID), face.Embedding{float32(i)}
	}
	require.NoError(t, p.update(func(tx *txn) error { return tx.put(peopleBucket, ids[2], make([]byte, 64)) }))
	_, err := p.Reembed(ids, "new", embeddings)
	require.ErrorIs(t, err, ErrDamaged)
	first, err := p.Get(ids[0])
	require.NoError(t, err)
	require.Equal(t, people[0], first, "it was written before the failure")

	require.NoError(t, p.Remove(ids[2]))
	changed, err := p.Reembed(ids, "new", embeddings)
	require.NoError(t, err)
	require.Len(t, changed, 2, "someone who was removed stays so")
	for i, want := range people[:2] {
		want.Templates[0].Model, want.Templates[0].Embedding = "new", face.Embedding{float32(i)}.Pack()
		got, err := p.Get(want.ID)
		require.NoError(t, err)
		require.Equal(t, want, got)
		crop, err := p.Crop(want.ID, want.Templates[0].ID)
		require.NoError(t, err)
		require.Equal(t, enrolment(byte(i)).Crop, crop)
	}
}
