package store

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

// The traits are drawn by reflection, so that a new one cannot be left unstored.
func TestEveryTraitIsStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		traits := rapid.Make[face.Traits]().Draw(t, "traits")
		traits.Picture = [2]int{traits.Picture[0] & 0xffff, traits.Picture[1] & 0xffff}
		require.Equal(t, traits, decodeTraits(encodeTraits(traits)))
	})
}
