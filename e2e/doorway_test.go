package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/face"
	"lintel/testkit"
)

// thorough is set by the build tag of that name, for `make accuracy`.
var thorough bool

// doorway is the crowd's clip, or a copy of it, with who is where in each frame.
type doorway struct {
	clip  string
	boxes map[int64]map[string]face.Box
	// frameStep is how many of the original's frames each of this clip's is, and place maps a box back.
	frameStep int64
	place     func(face.Box) face.Box
}

func newDoorway(s *site) doorway {
	d := doorway{s.dataset("chokepoint/doorway.mp4"), map[int64]map[string]face.Box{}, 1, func(b face.Box) face.Box { return b }}
	text, err := os.ReadFile(s.dataset("chokepoint/tracks.tsv"))
	require.NoError(s, err)
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var frame int64
		var person string
		var b face.Box
		_, err := fmt.Sscan(line, &frame, &person, &b.X, &b.Y, &b.W, &b.H)
		require.NoError(s, err)
		if d.boxes[frame] == nil {
			d.boxes[frame] = map[string]face.Box{}
		}
		d.boxes[frame][person] = b
	}
	return d
}

func (d doorway) filtered(t *testing.T, filter string, frameStep int64, place func(face.Box) face.Box) doorway {
	d.clip = testkit.FFmpeg(t, "copy.mp4", "-vf "+filter+" -preset ultrafast -crf 18 -pix_fmt yuv420p", d.clip)
	if d.frameStep = frameStep; place != nil {
		d.place = place
	}
	return d
}

// who is the labelled person whom an event's box covers best. A half-hidden face
// may go unlabelled for a few frames, so the neighbouring frames count too.
func (d doorway) who(e event.Event) (person string) {
	box, best := d.place(face.Box{X: float32(e.Box[0]), Y: float32(e.Box[1]), W: float32(e.Box[2]), H: float32(e.Box[3])}), float32(0)
	for _, offset := range []int64{0, -2, 2} {
		for p, b := range d.boxes[e.Frame*d.frameStep+offset] {
			if overlap := b.IoU(box); overlap > best {
				person, best = p, overlap
			}
		}
	}
	return person
}

// walk replays the crowd past a door that knows only these people. No name may
// be wrong. It returns the frame of each person's match.
func (d doorway) walk(t *testing.T, people ...string) map[string]int64 {
	s := newSite(t)
	for _, p := range people {
		run[fileResult](s, "enroll", p, s.glob("chokepoint/people/" + p + "/*")[0])
	}
	frames := map[string]int64{}
	for _, e := range run[event.Event](s, "replay", d.clip) {
		require.NotEqual(t, event.Spoof, e.Type, "frame %d", e.Frame)
		if e.Type == event.Match {
			require.Equal(t, d.who(e), e.Person.Name, "frame %d, score %v", e.Frame, e.Score)
			require.NotContains(t, frames, e.Person.Name, "one match a visit")
			frames[e.Person.Name] = e.Frame * d.frameStep
		}
	}
	return frames
}

// waits lists the frames from when each person's labelled box was first that wide to their match.
func (d doorway) waits(matches map[string]int64, width float32) (frames []int64) {
	for person, matchedAt := range matches {
		first := int64(0)
		for first < matchedAt && d.boxes[first][person].W < width {
			first++
		}
		frames = append(frames, matchedAt-first)
	}
	slices.Sort(frames)
	return frames
}

func TestTheDoorwayNamesNobodyWrongly(t *testing.T) {
	s := newSite(t)
	original := newDoorway(s)
	// 24 and 36 are look-alikes, so each half has one of them.
	halves := [][]string{{"24", "1", "4", "7", "14", "26", "35", "44"}, {"36", "3", "5", "12", "16", "23", "34", "41"}}
	scaled := func(k float32) func(face.Box) face.Box {
		return func(b face.Box) face.Box { return face.Box{X: b.X / k, Y: b.Y / k, W: b.W / k, H: b.H / k} }
	}
	copies := []struct {
		filter    string
		frameStep int64
		place     func(face.Box) face.Box
	}{
		{"", 1, nil},
		{"hflip", 1, func(b face.Box) face.Box { b.X = 800 - b.X - b.W; return b }},
		{"framestep=3", 3, nil},
		{"colorchannelmixer=rr=0.6:gg=0.6:bb=0.6", 1, nil},
		{"eq=brightness=-0.08", 1, nil},
		{"scale=640:480", 1, scaled(0.8)},
		{"scale=1200:900", 1, scaled(1.5)},
	}
	if !thorough {
		copies = copies[:3]
	}
	for _, c := range copies {
		t.Run(c.filter, func(t *testing.T) {
			d := original
			if c.filter != "" {
				d = d.filtered(t, c.filter, c.frameStep, c.place)
			}
			matches := d.walk(t, halves[0]...)
			for person, frame := range d.walk(t, halves[1]...) {
				matches[person] = frame
			}
			t.Logf("%d of 16 matched; frames from a width of 48: %v; of 60: %v", len(matches), d.waits(matches, 48), d.waits(matches, 60))
			require.GreaterOrEqual(t, len(matches), 15)
		})
	}

	alone := []string{"24", "36"}
	if thorough {
		alone = nil
		for _, folder := range s.glob("chokepoint/people/*") {
			alone = append(alone, filepath.Base(folder))
		}
	}
	for _, person := range alone {
		require.Len(t, original.walk(t, person), 1, person)
	}
}

func TestALookAlikeGetsInNeitherByAnEnhancedSnapshotNorAsASecondView(t *testing.T) {
	s := newSite(t)
	crop := func(person string) string { return s.glob("chokepoint/people/" + person + "/*")[0] }
	walkOf := func(frames string) string {
		return testkit.FFmpeg(t, "walk.mp4", "-vf trim="+frames+",setpts=PTS-STARTPTS -preset ultrafast -crf 18", s.dataset("chokepoint/doorway.mp4"))
	}
	herself, lookAlike := walkOf("start_frame=510:end_frame=550"), walkOf("start_frame=595:end_frame=640")
	for _, edit := range []string{"normalize,colortemperature=5000", "scale=iw*3:-1,lutrgb=r=val*1.4:g=val*1.4:b=val*1.4"} {
		s := newSite(t)
		run[fileResult](s, "enroll", "24", testkit.FFmpeg(t, "enhanced.jpg", "-q:v 2 -vf "+edit, crop("24")))
		require.Equal(t, []string{"24"}, matched(run[event.Event](s, "replay", herself)), edit)
		require.Empty(t, matched(run[event.Event](s, "replay", lookAlike)), edit)
	}

	run[fileResult](s, "enroll", "24", crop("24"))
	require.Contains(t, s.try("enroll", "24", crop("36")).stdout, "not the person")
}
