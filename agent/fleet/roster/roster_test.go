package roster

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/fleet/seal"
)

func identity(n byte) *seal.Identity { return seal.NewIdentity(seal.Key{n}) }

var founder, first, second, door = identity(0), identity(1), identity(2), identity(3)

func with(t require.TestingT, r *Roster, by *seal.Identity, verb Verb, subject *seal.Identity) *Roster {
	r, err := r.With(by, verb, Member{Public: subject.Public, Name: []byte("name")})
	require.NoError(t, err)
	return r
}

func site(t require.TestingT) *Roster {
	r := with(t, with(t, New("here", founder.Public), founder, Promote, first), founder, Promote, second)
	return with(t, r, first, Admit, door)
}

func TestTheOrderOfMergingDoesNotMatter(t *testing.T) {
	base, anyone := site(t), rapid.SampledFrom([]*seal.Identity{founder, first, second, door})
	rapid.Check(t, func(t *rapid.T) {
		var branches [3]*Roster
		for i := range branches {
			branches[i] = base
			for range 2 {
				branches[i] = with(t, branches[i], anyone.Draw(t, "by"), rapid.SampledFrom([]Verb{Admit, Promote, Expel}).Draw(t, "verb"), anyone.Draw(t, "subject"))
			}
		}
		all := func(order ...int) *Roster {
			r := New("here", founder.Public)
			for _, i := range order {
				r = r.Merge(branches[i].Bytes())
			}
			return r
		}
		a, b := all(0, 1, 2), all(2, 1, 0, 1)
		require.Equal(t, a.Members(), b.Members())
		require.Equal(t, a.Digest, b.Digest)
		require.Equal(t, Founder, a.Member(founder.ID).Role)
	})
}

func TestAnExpelledManagersExpulsionsStand(t *testing.T) {
	before := with(t, site(t), second, Expel, door)
	after, err := before.Without(founder, second.ID, nil)
	require.NoError(t, err)
	require.Equal(t, Expelled, after.Member(door.ID).Role)
	require.NotEqual(t, before.Epoch, after.Epoch)
	require.Equal(t, after.Digest, after.Merge(with(t, before, second, Admit, identity(4)).Bytes()).Digest)
}

func TestActsCountInOneSiteOnly(t *testing.T) {
	require.Equal(t, 1, New("elsewhere", founder.Public).Merge(site(t).Bytes()).Size())
}

func FuzzMerge(f *testing.F) {
	whole := site(f)
	f.Add(whole.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		r := New("here", founder.Public).Merge(data)
		require.Equal(t, whole.Digest, r.Merge(whole.Bytes()).Digest)
	})
}
