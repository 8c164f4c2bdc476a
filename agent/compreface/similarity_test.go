package compreface

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/inference/match"
)

func TestEveryUsualThresholdIsLintels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := match.Result{
			Owner: "a", Score: rapid.Float32Range(-1, 1).Draw(t, "score"),
			Threshold: rapid.Float32Range(0.2, 1.1).Draw(t, "threshold"), Lead: rapid.Float32Range(-1, 1).Draw(t, "lead"),
		}
		for _, line := range []float32{0.4, 0.5, 0.6, 0.8} {
			require.Equal(t, r.Accepted(), similarity(r) >= line)
		}
		better := r
		better.Score += rapid.Float32Range(0, 1).Draw(t, "gain")
		require.IsNonDecreasing(t, []float32{0, similarity(r), similarity(better), 1})
	})
}

func TestSimilarityAtTheEdges(t *testing.T) {
	for want, r := range map[float32]match.Result{
		0:    {},
		0.39: {Owner: "a twin", Score: 0.9, Threshold: 0.5, Lead: 0.01},
		0.8:  {Owner: "a", Score: 0.5, Threshold: 0.5, Lead: 1},
		1:    {Owner: "a", Score: 1, Threshold: 0.5, Lead: 1},
	} {
		require.Equal(t, want, similarity(r))
	}
}
