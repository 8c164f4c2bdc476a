package track

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/face"
	"lintel/inference/match"
)

func claimOf(id string, template face.Embedding) Compare {
	return func(probe face.Sample) gallery.Result {
		return gallery.Result{Person: gallery.Person{ID: id}, Result: match.Result{Owner: id, Score: probe.Embedding.Cosine(template), Threshold: 0.55, Lead: 1}}
	}
}

// proofs plays frames of one face, and returns whom each proves, if anybody.
func (s *scene) proofs(frames int, a actor, claim Compare) (people []string) {
	for range frames {
		if v := s.play(1, a).tracker.Prove(s.tracker.tracks[0], claim); v.Type == event.Match {
			people = append(people, v.Person.ID)
		}
	}
	return people
}

func TestAProofComesWithTheMatchAndAgainAtEachLook(t *testing.T) {
	s := newScene(t)
	require.Empty(t, s.proofs(2, alive(ann), nil))
	require.Equal(t, []string{"ann"}, s.proofs(1, alive(ann), nil))
	require.Len(t, s.proofs(80, alive(ann), nil), 10)
	require.Equal(t, []string{"match ann"}, s.said())
}

func TestAGlanceIsNoAttention(t *testing.T) {
	s := newScene(t).play(3, actor{face: ann, live: 0.95, away: true})
	heeds := func(frames int) bool {
		for range frames {
			s.tracker.tracks[0].Hurry()
			s.play(1, alive(ann))
		}
		v := s.tracker.Prove(s.tracker.tracks[0], nil)
		require.Equal(t, event.Match, v.Type, "a hurried look comes at every second frame")
		return v.Attentive
	}
	require.False(t, heeds(0))
	require.False(t, heeds(2))
	require.True(t, heeds(2))
}

func TestARememberedNameProvesNothing(t *testing.T) {
	for name, next := range map[string]actor{
		"a print": printed(ann), "a good print": {face: ann, live: 0.45}, "infrared": {face: ann, grey: true},
		"a look-alike": alive(likeAnn(0.52)), "a covered face": {flaw: face.Obscured},
	} {
		require.Empty(t, newScene(t).play(30, alive(ann)).proofs(60, next, nil), name)
	}
}

func TestANightMatchLendsNoLivenessToAColourFrame(t *testing.T) {
	s := newScene(t).play(11, actor{face: ann, grey: true})
	for s.play(1, actor{face: ann, grey: true}); s.tracker.Prove(s.tracker.tracks[0], nil).Reason != face.Infrared; {
		require.Less(t, s.play(1, actor{face: ann, grey: true}).frame, int64(30))
	}
	require.Empty(t, s.proofs(16, alive(ann), nil), "two looks")
	require.NotEmpty(t, s.proofs(8, alive(ann), nil))
}

func TestAClaimIsCheckedAgainstItsOwnerAlone(t *testing.T) {
	twin := alive(face.Unit([]float32{1, 0.95, 0, 0}))
	require.Empty(t, newScene(t).proofs(30, twin, nil), "she is too like two people to be named")
	require.Contains(t, newScene(t).proofs(30, twin, claimOf("bob", bob)), "bob")

	sister := alive(face.Unit([]float32{1, 0.7, 0, 0}))
	require.True(t, claimOf("bob", bob)(face.Sample{Embedding: sister.face}).Accepted())
	require.Empty(t, newScene(t).proofs(30, sister, claimOf("bob", bob)), "she is plainly ann")
	require.Empty(t, newScene(t).proofs(30, alive(stranger), claimOf("ann", ann)))
	require.Empty(t, newScene(t).proofs(90, printed(ann), claimOf("ann", ann)))
}

func TestEveryProofIsOfTheFrameInHand(t *testing.T) {
	cast := []actor{alive(ann), printed(ann), {face: ann, grey: true}, alive(stranger), alive(likeAnn(0.52)), {flaw: face.Blurred}}
	rapid.Check(t, func(t *rapid.T) {
		s, claim := newScene(t), rapid.SampledFrom([]Compare{nil, claimOf("ann", ann)}).Draw(t, "claim")
		for _, who := range rapid.SliceOfN(rapid.IntRange(0, len(cast)-1), 1, 30).Draw(t, "who") {
			if proofs := s.proofs(rapid.IntRange(1, 12).Draw(t, "frames"), cast[who], claim); who != 0 {
				require.Empty(t, proofs)
			}
			if rapid.Bool().Draw(t, "hurry") {
				s.tracker.tracks[0].Hurry()
			}
		}
	})
}
