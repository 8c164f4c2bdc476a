package track

import (
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/face"
	"lintel/inference/match"
)

const tick = 66 * time.Millisecond

// Faces are directions: ann and bob are enrolled, and nobody resembles another.
var (
	ann      = face.Embedding{1, 0, 0, 0}
	bob      = face.Embedding{0, 1, 0, 0}
	stranger = face.Embedding{0, 0, 1, 0}
)

// likeAnn is a face with that score against ann.
func likeAnn(score float64) face.Embedding {
	return face.Embedding{float32(score), 0, 0, float32(math.Sqrt(1 - score*score))}
}

func search(probe face.Sample) (gallery.Result, error) {
	a, b := probe.Embedding.Cosine(ann), probe.Embedding.Cosine(bob)
	owner := "ann"
	if b > a {
		owner, a, b = "bob", b, a
	}
	return gallery.Result{Person: gallery.Person{ID: owner}, Result: match.Result{Owner: owner, Score: a, Threshold: 0.55, Lead: a - b}}, nil
}

// actor is a face in a frame.
type actor struct {
	face face.Embedding
	live float32
	x    float32
	flaw face.Reason
	grey bool
	away bool
}

type scene struct {
	t        require.TestingT
	tracker  *Tracker
	frame    int64
	verdicts []Verdict
}

func newScene(t require.TestingT) *scene {
	return &scene{t: t, tracker: NewTracker(search, new(atomic.Int64))}
}

func (s *scene) play(frames int, actors ...actor) *scene {
	found := make([]face.Detection, len(actors))
	for i, a := range actors {
		found[i] = face.Detection{Box: face.Box{X: a.x, W: 80, H: 100}, Confidence: 1}
	}
	for range frames {
		seen, ended := s.tracker.Update(time.Unix(0, 0).Add(time.Duration(s.frame)*tick), s.frame, found)
		s.verdicts = append(s.verdicts, ended...)
		for i, track := range seen {
			s.look(track, actors[i])
		}
		s.frame++
	}
	return s
}

func (s *scene) look(track *Track, a actor) {
	switch {
	case !track.WantsLook():
	case a.flaw != "":
		track.Refuse(a.flaw)
	default:
		track.Attentive = !a.away
		sample := face.Sample{Embedding: a.face, Traits: face.Traits{Quality: 1, Grey: a.grey}}
		verdicts, err := s.tracker.Observe(track, sample, func() (float32, error) { return a.live, nil })
		require.NoError(s.t, err)
		s.verdicts = append(s.verdicts, verdicts...)
	}
}

// said ends the scene, and sums up each verdict.
func (s *scene) said() (words []string) {
	s.verdicts = append(s.verdicts, s.tracker.Flush()...)
	for _, v := range s.verdicts {
		word := string(v.Type)
		if detail := v.Person.ID + string(v.Reason); detail != "" {
			word += " " + detail
		}
		words = append(words, word)
	}
	return words
}

func alive(e face.Embedding) actor   { return actor{face: e, live: 0.95} }
func printed(e face.Embedding) actor { return actor{face: e, live: 0.05} }

func TestAMatchComesAtTheThirdLookAndOnceAVisit(t *testing.T) {
	s := newScene(t).play(100, alive(ann)).play(40).play(20, alive(ann))
	require.Equal(t, []string{"match ann"}, s.said())
	require.EqualValues(t, 2, s.verdicts[0].Frame)
	require.Equal(t, []string{"match ann", "match ann"}, s.play(80).play(5, alive(ann)).said())
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		scene *scene
		want  []string
	}{
		"a stranger who stays":  {newScene(t).play(200, alive(stranger)), []string{"unknown"}},
		"a stranger who passes": {newScene(t).play(9, alive(stranger)), []string{"unknown"}},
		"a look-alike":          {newScene(t).play(200, alive(likeAnn(0.52))), []string{"unknown"}},
		"between two people":    {newScene(t).play(50, alive(face.Unit([]float32{1, 0.95, 0, 0}))), []string{"unusable uncertain"}},
		"a print":               {newScene(t).play(200, printed(ann)), []string{"spoof"}},
		"a flicker":             {newScene(t).play(2, alive(ann)), nil},
		"one good frame":        {newScene(t).play(4, actor{flaw: face.Turned}).play(1, alive(ann)), []string{"unusable too_brief"}},
		"never a good view": {
			newScene(t).play(5, actor{flaw: face.TooSmall}).play(5, actor{flaw: face.TooDark}).play(5, actor{flaw: face.TooSmall}),
			[]string{"unusable too_dark"},
		},
		"seen badly at first": {newScene(t).play(8, alive(likeAnn(0.4))).play(9, alive(likeAnn(0.8))), []string{"match ann"}},
		"unknown, then known": {newScene(t).play(40, alive(likeAnn(0.3))).play(20, alive(likeAnn(0.8))), []string{"unknown", "match ann"}},
		"side by side": {
			newScene(t).play(30, alive(ann), actor{face: bob, live: 1, x: 90}), []string{"match ann", "match bob"},
		},
		"by night, where that is allowed":  {newScene(t).play(20, actor{face: ann, grey: true}), []string{"match ann"}},
		"a glimpse by night":               {newScene(t).play(5, actor{face: ann, grey: true}), []string{"unusable uncertain"}},
		"a print, then the light goes out": {newScene(t).play(3, printed(ann)).play(60, actor{face: ann, grey: true}), []string{"spoof"}},
		"hidden for half a second":         {newScene(t).play(30, alive(stranger)).play(8).play(30, alive(stranger)), []string{"unknown"}},
		"one bad moment":                   {newScene(t).play(3, printed(ann)).play(40, alive(ann)), []string{"spoof", "match ann"}},
		"a print that improves a little": {
			newScene(t).play(3, printed(ann)).play(100, actor{face: ann, live: 0.75}), []string{"spoof"},
		},
		"a print, hidden and shown again": {
			newScene(t).play(3, printed(ann)).play(30).play(40, actor{face: ann, live: 0.75}), []string{"spoof", "unusable uncertain"},
		},
	} {
		require.Equal(t, c.want, c.scene.said(), name)
	}
}

func TestTheNextInTheQueueDoesNotInheritTheName(t *testing.T) {
	s := newScene(t).play(20, alive(ann)).play(40, alive(likeAnn(0.35))).play(20, alive(bob))
	require.Equal(t, []string{"match ann", "unknown", "match bob"}, s.said())
	require.Less(t, s.verdicts[0].Track, s.verdicts[1].Track)
	require.Less(t, s.verdicts[1].Track, s.verdicts[2].Track)
}

func TestEveryMatchRestsOnLiveFramesOfThatPerson(t *testing.T) {
	cast := []actor{alive(ann), printed(ann), alive(stranger), alive(likeAnn(0.52)), printed(bob), {flaw: face.Blurred}}
	rapid.Check(t, func(t *rapid.T) {
		s := newScene(t)
		var shown []int
		for _, who := range rapid.SliceOfN(rapid.IntRange(0, len(cast)), 1, 40).Draw(t, "who") {
			frames := rapid.IntRange(1, 12).Draw(t, "frames")
			s.play(frames, cast[who:min(who+1, len(cast))]...)
			for range frames {
				shown = append(shown, who)
			}
		}
		for _, v := range s.verdicts {
			if v.Type != event.Match {
				continue
			}
			require.Equal(t, "ann", v.Person.ID)
			require.Zero(t, shown[v.Frame], "the deciding frame shows her, alive")
			// Her look-alike may support a match that she decides, but no print may.
			liveFrames := 0
			for _, who := range shown[max(0, v.Frame-int64(looksLast/tick)) : v.Frame+1] {
				if who == 0 || who == 3 {
					liveFrames++
				}
			}
			require.GreaterOrEqual(t, liveFrames, minLooks)
		}
	})
}

func TestACameraTooSlowForAMatchStillGivesAnAnswer(t *testing.T) {
	s := newScene(t)
	for range 5 {
		s.play(1, alive(ann)).frame += 25
	}
	require.Equal(t, []string{"unusable too_brief"}, s.said())
}

func TestASlowCameraCanRedeemASpoof(t *testing.T) {
	s := newScene(t).play(3, printed(ann))
	for range 10 {
		s.play(1, alive(ann)).frame += 6
	}
	require.Equal(t, []string{"spoof", "match ann"}, s.said())
}

func TestANameStaysWithItsOwnerAlone(t *testing.T) {
	require.Equal(t, []string{"match ann", "unknown"}, newScene(t).play(9, alive(ann)).play(60, alive(likeAnn(0.52))).said())
	require.Equal(t, []string{"match ann", "spoof"}, newScene(t).play(9, alive(ann)).play(60, printed(ann)).said())

	s := newScene(t).play(9, alive(likeAnn(0.7))).play(60, alive(likeAnn(0.5)))
	require.Equal(t, "ann", s.tracker.tracks[0].Standing().Person.ID, "she has only turned her head")
	require.Equal(t, []string{"match ann"}, s.said())
}
