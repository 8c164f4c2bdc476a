package owners

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAnIndexAgreesWithASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		index, set := Index[int]{}, map[string]bool{}
		for _, owner := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"})).Draw(t, "owners") {
			if set[owner] = true; rapid.Bool().Draw(t, "add") {
				index.Add(1, owner)
			} else {
				index.Remove(1, owner)
				delete(set, owner)
			}
			_, sole := index.Sole(1)
			require.ElementsMatch(t, slices.Collect(maps.Keys(set)), index.All(1))
			require.Equal(t, []bool{len(set) == 0, len(set) == 1, len(set) > 1}, []bool{len(index) == 0, sole, index.Contested() != nil})
		}
	})
}
