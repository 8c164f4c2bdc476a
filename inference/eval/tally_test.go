package eval

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/face"
)

// The expected values are those of scikit-learn's roc_curve, roc_auc_score and precision_recall_curve.
func TestMetricsOfAnExample(t *testing.T) {
	tally := Count([]Trial{{.9, true}, {.8, true}, {.7, false}, {.6, true}, {.6, false}, {.5, true}, {.3, false}, {.2, true}, {.1, false}})
	require.InDelta(t, 0.675, tally.AUC(), 1e-9)
	require.InDelta(t, 0.4, tally.TARAt(0.25), 1e-9)
	require.InDelta(t, 0.8, tally.TARAt(0.5), 1e-9)
	require.InDelta(t, 4./9, tally.EER(), 1e-9)
	require.InDelta(t, 0.4+0.4*4/6+0.2*5/8, tally.AP(5), 1e-9)
	require.InDelta(t, tally.AP(5)/2, tally.AP(10), 1e-9, "faces that were never detected")
}

func TestARateNeedsEnoughImpostors(t *testing.T) {
	require.Equal(t, Rates{"1e-2": new(1.0), "1e-3": nil}, Tally{{1, 5, 0}, {0, 0, 2999}}.rates(2, 3))
	require.Equal(t, Rates{"1e-3": new(0.8)}, Tally{{1, 4, 3}, {0.5, 1, 1}, {0, 0, 2996}}.rates(3))
}

// drawTrials has both kinds, and many ties.
func drawTrials(t *rapid.T) (trials []Trial, genuine, impostor []float32) {
	scores := rapid.SliceOfN(rapid.Map(rapid.IntRange(-8, 8), func(n int) float32 { return float32(n) / 10 }), 1, 30)
	genuine, impostor = scores.Draw(t, "genuine"), scores.Draw(t, "impostor")
	for _, s := range genuine {
		trials = append(trials, Trial{s, true})
	}
	for _, s := range impostor {
		trials = append(trials, Trial{s, false})
	}
	return trials, genuine, impostor
}

func reaching(scores []float32, threshold float32) (count int) {
	for _, s := range scores {
		if s >= threshold {
			count++
		}
	}
	return count
}

func TestMetricsFollowTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trials, genuine, impostor := drawTrials(t)
		tally, far := Count(trials), rapid.Float64Range(0, 1).Draw(t, "far")

		var wins, tar, accuracy, ap, eerAbove float64
		for _, g := range genuine {
			precision := 0.0
			for _, other := range trials {
				if right := reaching(genuine, other.Score); other.Score <= g {
					precision = max(precision, share(right, right+reaching(impostor, other.Score)))
				}
			}
			ap += precision / float64(len(genuine))
			for _, i := range impostor {
				if g > i {
					wins++
				} else if g == i {
					wins += 0.5
				}
			}
		}
		eerBelow := 1.0
		for _, at := range append(trials, Trial{Score: 1}) {
			right, wrong := reaching(genuine, at.Score), reaching(impostor, at.Score)
			accepts, rejects := share(wrong, len(impostor)), 1-share(right, len(genuine))
			if accepts <= far {
				tar = max(tar, 1-rejects)
			}
			accuracy = max(accuracy, share(right+len(impostor)-wrong, len(trials)))
			eerAbove, eerBelow = max(eerAbove, min(accepts, rejects)), min(eerBelow, max(accepts, rejects))
		}
		best, _ := BestAccuracy(trials)
		require.InDelta(t, accuracy, best, 1e-9)
		require.InDelta(t, wins/float64(len(genuine)*len(impostor)), tally.AUC(), 1e-9)
		require.InDelta(t, tar, tally.TARAt(far), 1e-9)
		require.InDelta(t, ap, tally.AP(len(genuine)), 1e-9)
		require.InDelta(t, (eerAbove+eerBelow)/2, tally.EER(), (eerBelow-eerAbove)/2+1e-9)
	})
}

func TestAllPairsCountsEachPairOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seen := make([]sighting, rapid.IntRange(0, 2*blockRows+9).Draw(t, "pictures"))
		for i := range seen {
			seen[i].Label = fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "person"))
			seen[i].Embedding = face.Unit(rapid.SliceOfN(rapid.Map(rapid.IntRange(-9, 9), func(n int) float32 { return float32(n) }), 3, 3).Draw(t, "embedding"))
			if rapid.IntRange(0, 9).Draw(t, "missed") == 9 {
				seen[i].flaw, seen[i].Embedding = noFace, nil
			}
		}
		var trials []Trial
		for i, a := range seen {
			for _, b := range seen[:i] {
				trial := Refused(a.Label == b.Label)
				if a.found() && b.found() {
					trial.Score = a.Embedding.Cosine(b.Embedding)
				}
				trials = append(trials, trial)
			}
		}
		binned, err := allPairs(context.Background(), seen, rapid.IntRange(1, 3).Draw(t, "workers"))
		require.NoError(t, err)
		for _, genuine := range []bool{true, false} {
			want, got := scoresOf(Count(trials), genuine), scoresOf(binned, genuine)
			require.Len(t, got, len(want))
			require.InDeltaSlice(t, want, got, 2e-5)
		}
	})
}

func scoresOf(t Tally, genuine bool) []float32 {
	scores := []float32{}
	for _, s := range t {
		for range map[bool]int{true: s.Genuine, false: s.Impostor}[genuine] {
			scores = append(scores, max(-2, s.Score))
		}
	}
	return scores
}

// BenchmarkAllPairs is the size of LFW's protocol, on one core.
func BenchmarkAllPairs(b *testing.B) {
	seen := make([]sighting, 7701)
	for i := range seen {
		v := make([]float32, 512)
		for j := range v {
			v[j] = float32((i+1)*(j+1)%1009 - 504)
		}
		seen[i].Label, seen[i].Embedding = fmt.Sprint(i/2), face.Unit(v)
	}
	b.ReportAllocs()
	for b.Loop() {
		_, err := allPairs(b.Context(), seen, 1)
		require.NoError(b, err)
	}
}
