package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/testkit"
)

type fraction struct {
	Count, Of int
	Share     float64
}

// measure runs an evaluation and logs its figures.
func measure[T any](s *site, args ...string) T {
	report := run[T](s, append([]string{"eval"}, args...)...)[0]
	s.Logf("%+v", report)
	return report
}

func TestLFW(t *testing.T) {
	s := newSite(t)
	report := measure[struct {
		Pairs, Pictures int
		Accuracy        float64
		AllPairs        struct {
			TAR map[string]float64 `json:"tar_at_far"`
		} `json:"all_pairs"`
	}](s, "pairs", s.dataset("lfw"))
	require.Equal(t, []int{6000, 7701}, []int{report.Pairs, report.Pictures})
	require.GreaterOrEqual(t, report.Accuracy, 0.9955)
	require.GreaterOrEqual(t, report.AllPairs.TAR["1e-5"], 0.983)
}

func TestMasks(t *testing.T) {
	s := newSite(t)
	report := measure[struct {
		Accuracy float64
		Masks    struct{ Right fraction }
	}](s, "pairs", s.dataset("mfr2"))
	require.GreaterOrEqual(t, report.Accuracy, 0.972)
	require.GreaterOrEqual(t, report.Masks.Right.Share, 0.99)
}

func TestSingleFrameLiveness(t *testing.T) {
	s := newSite(t)
	report := measure[struct{ APCER, BPCER float64 }](s, "liveness", s.dataset("nuaa"))
	require.Zero(t, report.APCER)
	require.LessOrEqual(t, report.BPCER, 0.06)
}

func TestLandmarks(t *testing.T) {
	s := newSite(t)
	require.InDelta(t, 0.04, measure[struct{ NME float64 }](s, "landmarks", s.dataset("lfpw")).NME, 0.01)
}

// still makes a second of video from a picture.
func still(t *testing.T, picture, filter string) string {
	return testkit.FFmpeg(t, "still.mp4", "-loop 1 -t 1 -i "+picture+" -vf "+filter+" -preset ultrafast -crf 18 -pix_fmt yuv420p")
}

func TestAMaskedFaceAtTheDoorIsFoundAndSaidToBeMasked(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A")
	// FaceBoxes alone finds no face in these.
	for _, picture := range []string{"DougDucey/DougDucey_0001.png", "AdrianDunbar/AdrianDunbar_0003.png"} {
		events := run[event.Event](s, "replay", still(t, s.dataset("mfr2", picture), "pad=640:480:240:160:gray"))
		require.Len(t, events, 1, picture)
		require.True(t, events[0].Masked, picture)
	}
}

func TestInfraredIsUnusableUnlessANightMatchIsAllowed(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A", "B")
	for _, filter := range []string{"hue=s=0", "hue=s=0,colorchannelmixer=gg=0.8", "hue=s=0,noise=alls=6:allf=t"} {
		night := func(clip string) []event.Event {
			return run[event.Event](s, "replay", testkit.FFmpeg(t, "night.mp4", "-vf "+filter+" -preset ultrafast -pix_fmt yuv420p", testkit.Clip(t, clip)))
		}
		s.configure("")
		events := night("brother")
		require.Equal(t, []event.Type{event.Unusable}, types(events), filter)
		require.Equal(t, "infrared", events[0].Reason)

		s.configure("cameras: [{url: usb:0, night_match: true}]")
		events = night("brother")
		require.Equal(t, []string{"A"}, matched(events), filter)
		require.True(t, events[0].Infrared)
		require.Equal(t, []event.Type{event.Unknown}, types(night("night")), filter)
	}
}

func TestAGreyPhotoEnrols(t *testing.T) {
	s := newSite(t)
	run[fileResult](s, "enroll", "B", testkit.FFmpeg(t, "grey.png", "-pix_fmt gray", s.dataset("clip_people/B/milk.jpg")))
	require.Equal(t, []string{"B"}, matched(run[event.Event](s, "replay", testkit.Clip(t, "sorry"))))
}

func TestACamerasSettings(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("B")
	replay := func(yaml string) []event.Event {
		s.configure(yaml)
		return run[event.Event](s, "replay", testkit.Clip(t, "sorry"))
	}
	events := replay("cameras: [{url: usb:0, zone: {left: 0.3, top: 0, right: 0.7, bottom: 0.5}}]")
	require.Equal(t, []string{"B"}, matched(events))
	require.True(t, events[0].Attentive)
	require.InDelta(t, 0, events[0].Pose.Yaw, 15)
	require.Empty(t, replay("cameras: [{url: usb:0, zone: {left: 0.7, top: 0, right: 1, bottom: 1}}]"))
	require.Equal(t, "too_small", replay("cameras: [{url: usb:0, min_face: 80}]")[0].Reason)
	require.Equal(t, []string{"B"}, matched(replay("recognition: {detector: yunet}")))
}

func TestACutFromOnePersonToTheNextPassesNoName(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A", "B")
	queue := testkit.FFmpeg(t, "queue.mp4", "-filter_complex concat=n=3 -preset ultrafast -crf 18 -pix_fmt yuv420p",
		testkit.Clip(t, "brother"), testkit.Clip(t, "night"), testkit.Clip(t, "sorry"))
	events := run[event.Event](s, "replay", queue)
	require.Equal(t, []event.Type{event.Match, event.Unknown, event.Match}, types(events))
	require.Equal(t, []string{"A", "B"}, matched(events))
	require.Len(t, slices.Compact([]int64{events[0].Track, events[1].Track, events[2].Track}), 3)
}

func TestEnrolmentDoubts(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A")
	enrol := func(args ...string) fileResult {
		return decode[fileResult](t, s.try(append([]string{"enroll", "--json"}, args...)...).stdout)[0]
	}
	again, other := testkit.Clip(t, "yes"), s.dataset("clip_people/B/milk.jpg")
	require.Contains(t, enrol("twin", again).Error, `already enrolled as "A"`)
	require.Contains(t, enrol("A", other).Error, "not the person")
	require.Len(t, run[gallery.Person](s, "people", "list"), 1)
	require.Empty(t, enrol("--force", "twin", again).Error)
	require.Empty(t, enrol("--force", "A", other).Error)

	require.Empty(t, enrol("24", s.glob("chokepoint/people/24/*")[0]).Error)
	lookAlike := run[struct{ Warning string }](s, "enroll", "36", s.glob("chokepoint/people/36/*")[0])[0]
	require.Contains(t, lookAlike.Warning, `looks like "24"`)
}

func TestOneOfTwoFacesCanBeChosen(t *testing.T) {
	s := newSite(t)
	two := s.dataset("photos/refuse/two_faces.jpg")
	run[fileResult](s, "enroll", "--face", "1", "left", two)
	run[fileResult](s, "enroll", "--face", "2", "right", two)
	faces := s.identify(two)
	require.Len(t, faces, 2)
	require.Equal(t, faces[0].Box[0] < faces[1].Box[0], faces[0].Person.Name == "left")
	require.Equal(t, 1, run[fileResult](s, "enroll", "--face", "2", "--force", "left", two)[0].Added)
	require.Contains(t, s.try("enroll", "--face", "3", "x", two).stdout, "the picture has 2")

	// The same two, one of them far behind the other.
	group := testkit.FFmpeg(t, "group.png", "-filter_complex [1]scale=iw/4:-1[far];[0][far]overlay", s.dataset("photos/same/plain.jpg"), s.dataset("clip_people/D/eat.jpg"))
	require.NoError(t, os.RemoveAll(s.path("data")))
	run[fileResult](s, "enroll", "near", group)
}
