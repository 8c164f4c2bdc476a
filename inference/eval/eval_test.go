package eval

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func separable() (trials []Trial) {
	for i := range 50 {
		trials = append(trials, Trial{0.6 + float32(i)/500, true}, Trial{0.1 + float32(i)/500, false})
	}
	return trials
}

func TestAccuracyCountsEveryMissedFaceAsAnError(t *testing.T) {
	trials := separable()
	require.InDelta(t, 1, Accuracy(trials), 1e-9)
	trials[0], trials[31] = Missed(true), Missed(false)
	require.InDelta(t, 0.98, Accuracy(trials), 1e-9)
}

func TestAFoldHasNoSayInItsOwnThreshold(t *testing.T) {
	trials := separable()
	for i := 0; i < 10; i += 2 {
		trials[i].Score = 0.25 // separable still, but only by a threshold that has seen them
	}
	require.InDelta(t, 0.95, Accuracy(trials), 1e-9)
}

func TestReadPairs(t *testing.T) {
	dir := t.TempDir()
	a1, a2, b1 := put(t, dir, "a/a_0001.jpg", ""), put(t, dir, "a/a_0002.png", ""), put(t, dir, "b/b_0001.jpg", "")
	body := strings.Repeat("a\t1\t2\na 1 b 1\n", 5)
	for _, text := range []string{body, "5\t1\n" + body, "\ufeff" + strings.ReplaceAll(body, "\n", "\r\n\r\n")} {
		put(t, dir, "pairs.txt", text)
		pairs, err := ReadPairs(dir)
		require.NoError(t, err)
		require.Len(t, pairs, 10)
		require.Equal(t, []Pair{{a1, a2, true}, {a1, b1, false}}, pairs[:2])
	}
	for text, cause := range map[string]string{
		body + "a 1":   "line 11: expected",
		body + "a 1 9": "line 11: there is no",
		body + "a x 1": `"x" is not a picture's number`,
		"a 1 2":        "has 1 pairs",
	} {
		put(t, dir, "pairs.txt", text)
		_, err := ReadPairs(dir)
		require.ErrorContains(t, err, cause)
	}
}
