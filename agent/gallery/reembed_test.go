package gallery

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
)

func TestReembedKeepsWhatItCannotRemake(t *testing.T) {
	dir := t.TempDir()
	g, people := open(t, dir)
	enrol(t, g, "a", sample(1, 0, 0))
	cropless := enrolment("b", sample(0, 1, 0))
	cropless.Views[0].Crop = face.Image{}
	_, err := g.Enrol(cropless)
	require.NoError(t, err)

	other := sample(0, 1)
	other.Model = "other"
	require.Empty(t, named(g, other), "two models are never compared")
	embed := func(stale []Stale) (map[string]face.Embedding, error) {
		embeddings := map[string]face.Embedding{}
		for _, s := range stale {
			crop, err := s.Crop()
			if err != nil {
				return nil, err
			}
			if crop.Pix != nil {
				embeddings[s.Template] = other.Embedding
			}
		}
		return embeddings, nil
	}
	_, err = g.Reembed(other.Model, func(stale []Stale) (map[string]face.Embedding, error) {
		embeddings, _ := embed(stale)
		return embeddings, context.Canceled
	})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, "a", named(g, sample(1, 0, 0)), "an interruption changes nothing")

	for range 2 {
		left, err := g.Reembed(other.Model, embed)
		require.NoError(t, err)
		require.Len(t, left, 1)
		require.Equal(t, "b", left[0].Person.Name)
		require.Equal(t, "a", named(g, other))
		require.Empty(t, named(g, sample(1, 0, 0)))
		require.Equal(t, "b", named(g, sample(0, 1, 0)), "it is still there for its own model")
		require.NoError(t, people.Close())
		g, people = open(t, dir)
	}
}
