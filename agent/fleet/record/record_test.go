package record

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func edited(v Version, actor Actor, key, value string) Version {
	facts := v.Facts()
	if facts[key] = []byte(value); value == "" {
		delete(facts, key)
	}
	v, _ = v.Edit(actor, facts)
	return v
}

func encoded(t require.TestingT, v Version) []byte {
	data, err := v.Encode()
	require.NoError(t, err)
	return data
}

// past is every version that three managers make, editing and now and then hearing of each other.
func past(t *rapid.T) []Version {
	first := edited(Version{ID: "ada"}, 9, "name", "Ada")
	all, at := []Version{first}, [3]Version{first, first, first}
	for range 20 {
		i := rapid.IntRange(0, 2).Draw(t, "manager")
		if rapid.Bool().Draw(t, "hears") {
			at[i] = at[i].Merge(rapid.SampledFrom(all).Draw(t, "of"))
		} else {
			at[i] = edited(at[i], Actor(i), rapid.SampledFrom([]string{"card", "pin"}).Draw(t, "key"), rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "value"))
		}
		all = append(all, at[i])
	}
	return append(all, Version{ID: "ada", Erased: true})
}

func TestTheOrderOfMergingDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SampledFrom(past(t))
		a, b, c := some.Draw(t, "a"), some.Draw(t, "b"), some.Draw(t, "c")
		all := a.Merge(b).Merge(c)
		require.Equal(t, encoded(t, all), encoded(t, c.Merge(a).Merge(b.Merge(c))))
		require.True(t, all.Covers(a) && all.Covers(b) && all.Covers(c))
		decoded, err := Decode(encoded(t, all))
		require.NoError(t, err)
		require.True(t, decoded.Facts().Equal(all.Facts()))
	})
}

func TestADeletionWinsOverAllThatHasNotSeenIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SampledFrom(past(t))
		withdrawn := edited(edited(some.Draw(t, "one"), 7, "card", "7"), 7, "card", "")
		both := withdrawn.Merge(some.Draw(t, "other"))
		require.NotContains(t, both.Facts(), "card")
		if !both.Erased {
			require.Equal(t, "8", string(edited(both, 8, "card", "8").Merge(withdrawn).Facts()["card"]))
		}
	})
}

func TestTheLastNumberStopsNoEdit(t *testing.T) {
	full := Version{ID: "ada", seen: map[Actor]uint32{1: math.MaxUint32}}
	next := edited(full, 1, "card", "1")
	require.True(t, next.Covers(full))
	require.False(t, full.Covers(next))
}

func FuzzDecode(f *testing.F) {
	v := edited(edited(edited(Version{ID: "ada"}, 1, "card", "1"), 2, "pin", "2"), 1, "card", "")
	f.Add(encoded(f, v))
	f.Add(encoded(f, Version{ID: "ada", Erased: true}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := Decode(data); err == nil {
			require.Equal(t, data, encoded(t, got))
			_, err = Decode(encoded(t, edited(got.Merge(v), 1, "name", "Ada")))
			require.NoError(t, err)
		}
	})
}
