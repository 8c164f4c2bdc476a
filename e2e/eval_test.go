package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/inference/eval"
)

func (s *site) layCopy(name, source string) { s.lay(name, s.textOf(source)) }

// evaluate runs a protocol on the site's folder "set", and returns its result and its page.
func evaluate[T any](s *site, protocol string, flags ...string) (T, string) {
	result := run[T](s, append([]string{"eval", protocol, s.path("set"), "--report", s.path("report.html")}, flags...)...)[0]
	page := s.textOf(s.path("report.html"))
	require.Contains(s, page, "<polyline")
	require.NotRegexp(s, `<script|https?:|\bNaN\b[",]|ZgotmplZ`, page)
	return result, page
}

func TestEvalPairsCountsAMissedFace(t *testing.T) {
	s := newSite(t)
	s.layCopy("set/a/a_0001.jpg", s.dataset("photos/same/plain.jpg"))
	s.layCopy("set/a/a_0002.jpg", s.dataset("photos/same/plain.jpg"))
	s.layCopy("set/b/b_0001.jpg", s.glob("lfw/Aaron_Eckhart/*")[0])
	s.layCopy("set/b/b_0002.jpg", s.dataset("photos/refuse/no_face.jpg"))
	s.lay("set/pairs.txt", strings.Repeat("a 1 2\na 1 b 1\n", 9)+"a 1 b 2\nb 1 2\n")
	s.lay("set/our_labels.txt", "a, 1, no-mask\nb, 1, N95\n")
	r, page := evaluate[eval.PairsReport](s, "pairs")
	require.Equal(t, []int{20, 4, 1, 2, 4}, []int{r.Pairs, r.Pictures, r.NoFace, r.AllPairs.Genuine, r.AllPairs.Impostor})
	require.InDeltaSlice(t, []float64{0.9, 0.9, 0.5}, []float64{r.Accuracy, r.Verify.Right.Share, r.Masks.Right.Share}, 1e-9)
	require.Nil(t, r.AllPairs.TARAtFAR["1e-5"])
	require.Contains(t, page, "b/b_0002.jpg")
	require.Contains(t, page, "data:image/jpeg;base64,")
	require.Regexp(t, `Accuracy +90.00%`, s.try("eval", "pairs", s.path("set")).stdout)
}

func TestEvalIdentifyListsANamedStranger(t *testing.T) {
	s := newSite(t)
	const alias = "<script>Ada"
	for _, name := range []string{"Ada/1.jpg", "Ada/2.jpg", alias + "/1.jpg"} {
		s.layCopy("set/"+name, s.dataset("photos/same/plain.jpg"))
	}
	s.layCopy("set/Other/1.jpg", s.glob("lfw/Aaron_Eckhart/*")[0])
	s.lay("set/notes.txt", "no picture")
	r, page := evaluate[eval.IdentifyReport](s, "identify")
	require.Equal(t, []eval.Fraction{{Count: 1, Of: 1, Share: 1}, {Count: 1, Of: 2, Share: 0.5}}, []eval.Fraction{r.Named, r.StrangersNamed})
	require.Equal(t, []string{alias, "Ada"}, []string{r.WrongNames[0].Person, r.WrongNames[0].NamedAs})
	require.Contains(t, page, "&lt;script&gt;Ada/1.jpg")

	r, _ = evaluate[eval.IdentifyReport](s, "identify", "--duplicates", s.lay("same.txt", "Ada, "+alias))
	require.Equal(t, []eval.Fraction{{Count: 2, Of: 2, Share: 1}, {Of: 1}}, []eval.Fraction{r.Named, r.StrangersNamed})
	require.Contains(t, s.try("eval", "identify", s.path("set"), "--enrol", "2").stderr, "1 have two pictures")
}

// The picture is enlarged past the size at which photos are read, and its labels with it.
func TestEvalDetectAndLandmarksOnALargePicture(t *testing.T) {
	s := newSite(t)
	const growth = 6
	var points strings.Builder
	left, top, right, bottom := 1e9, 1e9, 0.0, 0.0
	for line := range strings.Lines(s.textOf(s.dataset("lfpw/image_0001.pts"))) {
		var x, y float64
		if _, err := fmt.Sscan(line, &x, &y); err == nil {
			x, y = growth*(x-0.5)+0.5, growth*(y-0.5)+0.5
			fmt.Fprintln(&points, x, y)
			left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		}
	}
	s.lay("set/face.pts", points.String())
	require.NoError(t, exec.Command("ffmpeg", "-i", s.dataset("lfpw/image_0001.jpg"), "-vf", fmt.Sprintf("scale=%d*iw:-1", growth), s.path("set/face.jpg")).Run())
	fitted, page := evaluate[eval.LandmarksReport](s, "landmarks")
	require.Less(t, fitted.NME, 0.07)
	require.Equal(t, 2*68, strings.Count(page, "<circle"))

	s.layCopy("set/images/face.jpg", s.path("set/face.jpg"))
	s.lay("set/bbx_gt.txt", fmt.Sprintf("face.jpg\n2\n%f %f %f %f\n0 0 50 50\n", left, top, right-left, bottom-top))
	detected, page := evaluate[eval.DetectReport](s, "detect")
	require.InDelta(t, 0.5, detected.AP, 1e-9)
	require.Contains(t, page, "Missed faces")
}

func TestEvalLiveness(t *testing.T) {
	s := newSite(t)
	s.layCopy("set/live/1.jpg", s.glob("nuaa/live/*/*")[0])
	s.layCopy("set/live/2.jpg", s.dataset("photos/refuse/no_face.jpg"))
	require.Contains(t, s.try("eval", "liveness", s.path("set")).stderr, "kind of attack")
	s.layCopy("set/print/1.jpg", s.glob("nuaa/print/*/*")[0])
	r, _ := evaluate[eval.LivenessReport](s, "liveness")
	require.Equal(t, []float64{0, 0.5}, []float64{r.APCER, r.BPCER})

	o := s.try("eval", "liveness", s.path("set"), "--report", s.path("nowhere/report.html"))
	require.Contains(t, o.stderr, "cannot write the report")
	require.Empty(t, o.stdout)
}
