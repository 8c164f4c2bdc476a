package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
)

func TestReplayNamesTheEnrolledOnceAndNobodyElse(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A", "B", "C")
	var matchFrames []int64
	for person, clips := range clipsOf {
		for _, clip := range clips {
			events := run[event.Event](s, "replay", testkit.Clip(t, clip))
			if person <= "C" {
				require.Equal(t, []string{person}, matched(events), clip)
				matchFrames = append(matchFrames, events[slices.Index(types(events), event.Match)].Frame)
			} else {
				require.Empty(t, matched(events), clip)
				require.NotEmpty(t, events, clip)
			}
		}
	}
	slices.Sort(matchFrames)
	t.Log("the matches came at frames", matchFrames)
	require.LessOrEqual(t, matchFrames[len(matchFrames)/2], int64(6), "200 ms of the clips' own time")
	require.Empty(t, slices.DeleteFunc(run[event.Event](s, "events"), func(e event.Event) bool { return e.Sighting == nil }), "a replay leaves the journal alone")
}

func TestPrintsOfAnEnrolledPersonAreSpoofs(t *testing.T) {
	for _, prints := range newSite(t).glob("nuaa/print/*") {
		s, subject := newSite(t), filepath.Base(prints)
		s.try(append([]string{"enroll", subject}, s.glob("nuaa/live/" + subject + "/*")[:3]...)...)
		require.Len(t, run[event.Person](s, "people", "list"), 1)
		// Each print is shown for one frame, and then for long enough to be judged alone.
		for _, rate := range []string{"25", "3"} {
			clip := testkit.FFmpeg(t, "prints.mp4", "-framerate "+rate+" -pattern_type glob -i "+prints+"/*.jpg -r 25 -preset ultrafast -crf 18 -pix_fmt yuv420p")
			events := run[event.Event](s, "replay", clip)
			require.Empty(t, matched(events), subject)
			require.Contains(t, types(events), event.Spoof, subject)
		}
	}
}

func TestSensorNoiseDoesNotBringAPrintToLife(t *testing.T) {
	s := newSite(t)
	run[fileResult](s, "enroll", "1", s.glob("nuaa/live/0001/*")[0])
	for _, noise := range []string{"12", "20", "28"} {
		events := run[event.Event](s, "replay", still(t, s.dataset("nuaa/print/0001/0001_00_01_03_38.jpg"), "noise=allf=t:alls="+noise))
		require.Contains(t, types(events), event.Spoof, noise)
		require.Empty(t, matched(events), noise)
	}
}
