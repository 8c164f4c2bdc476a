//go:build thorough

package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/capture"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/inference"
	"lintel/inference/models"
	"lintel/testkit"
)

func init() { thorough = true }

// lfwDuplicates are the people whom LFW has under two spellings of their name.
const lfwDuplicates = `Joseph_Blatter, Sepp_Blatter
Nan_Wang, Wang_Nan
John_Gruden, Jon_Gruden
Mireya_Elisa_Moscoso_Rodriguez, Mireya_Moscoso
Hasan_Wirayuda, Hassan_Wirajuda
Chyung_Dai-chul, Dai_Chul_Chyung
Cristina_Fernandez, Cristina_Kirchner
Felipe_De_Borbon, Prince_Felipe
John_Barnett, John_Burnett
Odai_Hussein, Uday_Hussein
`

func TestThoroughAThousandPeople(t *testing.T) {
	s := newSite(t)
	s.lay("duplicates", lfwDuplicates)
	report := measure[struct {
		Enrolled   int
		Named      fraction
		Wrongly    fraction `json:"named_wrongly"`
		Strangers  fraction `json:"strangers_named"`
		Unnamed    map[string]int
		Refused    map[string]int                      `json:"enrolment_refused"`
		WrongNames []struct{ Person, Template string } `json:"wrong_names"`
	}](s, "identify", s.dataset("lfw"), "--enrol", "1000", "--duplicates", s.path("duplicates"))
	require.Equal(t, 1000, report.Enrolled)
	require.GreaterOrEqual(t, report.Named.Share, 0.9)
	require.Less(t, report.Strangers.Share, 0.001)
}

// People are enrolled from one photo. Another, shrunk, blurred and compressed, is held still before the camera.
func TestThoroughSimulatedDoorbell(t *testing.T) {
	const people, framesEach = 200, 15
	s := newSite(t)
	var names []string
	var list strings.Builder
	for _, folder := range slices.Backward(s.glob("lfw/*")) {
		photos, _ := filepath.Glob(folder + "/*.jpg")
		if len(photos) < 2 || len(names) == people {
			continue
		}
		name := filepath.Base(folder)
		names = append(names, name)
		require.NoError(t, os.MkdirAll(s.path("people"), 0o700))
		require.NoError(t, os.Rename(testkit.FFmpeg(t, "p.jpg", "-vf crop=170:190 -q:v 2", photos[0]), s.path("people/"+name+".jpg")))
		fmt.Fprintf(&list, "file '%s'\n", photos[1])
	}
	s.lay("list", list.String())
	s.try("enroll", "--dir", s.path("people"))
	clip := testkit.FFmpeg(t, "doorbell.mp4", fmt.Sprintf(
		"-r 1 -f concat -safe 0 -i %s -vf scale=176:176,gblur=sigma=0.8,fps=%d -crf 30 -pix_fmt yuv420p", s.path("list"), framesEach))

	for _, level := range []string{"standard", "relaxed"} {
		s.configure("recognition: {security: " + level + "}")
		answers := map[string]event.Type{}
		for _, e := range run[event.Event](s, "replay", clip) {
			// LFW names only the face in the middle, and others are in some pictures.
			if (face.Point{X: float32(e.Box[0] + e.Box[2]/2), Y: float32(e.Box[1] + e.Box[3]/2)}).Distance(face.Point{X: 88, Y: 88}) > 25 {
				continue
			}
			shown := names[e.Frame/framesEach]
			if e.Type == event.Match {
				require.Equal(t, shown, e.Person.Name)
			}
			if answers[shown] != event.Match {
				answers[shown] = e.Type
			}
		}
		counts := map[event.Type]int{}
		for _, name := range names {
			counts[answers[name]]++
		}
		t.Logf("%s, of %d people: %v", level, people, counts)
		require.Greater(t, counts[event.Match], people/4)
	}
}

func TestThoroughWeightedPoolingBeatsThePlainMean(t *testing.T) {
	s := newSite(t)
	d := newDoorway(s)
	library, err := models.Open(t.Context(), models.Options{CacheDir: testkit.CacheDir(), Mirror: testkit.Shared(t, "mirror")})
	require.NoError(t, err)
	engine := inference.NewEngine(t.Context(), library, inference.Options{})
	defer engine.Close()
	clip, err := capture.OpenClip(t.Context(), d.clip, time.Time{}, capture.Options{Program: program + "-capture"})
	require.NoError(t, err)
	defer clip.Close()

	looks := map[string][]face.Sample{}
	for frame, err := clip.Next(); !errors.Is(err, io.EOF); frame, err = clip.Next() {
		require.NoError(t, err)
		if frame.Index%2 == 1 {
			continue
		}
		found, err := engine.Detect(frame.Image, 48)
		require.NoError(t, err)
		for _, f := range found {
			view, err := engine.Inspect(frame.Image, f, nil)
			require.NoError(t, err)
			if engine.Admit(view, inference.MatchLimits(48)) == nil {
				person := d.who(event.Event{Sighting: &event.Sighting{Frame: frame.Index, Box: f.Box.Pixels()}})
				looks[person] = append(looks[person], view.Sample)
			}
		}
	}

	var weighted, plain, windows float32
	for _, file := range s.glob("chokepoint/people/*/*") {
		picture, err := photo.Read(file)
		require.NoError(t, err)
		template, err := engine.Portrait(picture, 0, inference.EnrolLimits())
		require.NoError(t, err)
		own := looks[filepath.Base(filepath.Dir(file))]
		for end := 3; end <= len(own); end++ {
			window := slices.Clone(own[max(0, end-8):end])
			weighted += template.Score(face.Pool(window).Embedding)
			for i := range window {
				window[i].Traits.Quality = 1
			}
			plain += template.Score(face.Pool(window).Embedding)
			windows++
		}
	}
	t.Logf("mean score over %v windows: weighted %.3f, plain %.3f", windows, weighted/windows, plain/windows)
	require.Greater(t, weighted, plain)
}
