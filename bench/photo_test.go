//go:build bench

package bench

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/watch"
	"lintel/testkit"
)

const clipPeople = "clip_people"

// vgaPhotos are frames of other clips than those that the people are enrolled from, and whom each shows.
func vgaPhotos(t *testing.T) (files, people []string) {
	for _, c := range [][2]string{{"A", "help"}, {"B", "bird"}, {"C", "learn"}, {"D", "night"}, {"E", "want"}} {
		pattern := testkit.FFmpeg(t, "%02d.jpg", "-frames:v 40 -q:v 2 -pix_fmt yuvj420p", testkit.Clip(t, c[1]))
		frames, err := filepath.Glob(filepath.Dir(pattern) + "/*.jpg")
		require.NoError(t, err)
		for _, file := range frames {
			files, people = append(files, file), append(people, c[0])
		}
	}
	return files, people
}

func namesIn(t *testing.T, identified []byte) (names []string) {
	for _, photo := range decode[struct{ Faces []watch.Face }](t, identified) {
		var named []string
		for _, f := range photo.Faces {
			if f.Person != nil {
				named = append(named, f.Person.Name)
			}
		}
		names = append(names, strings.Join(named, ","))
	}
	return names
}

// requireNamed allows for the photos in which a hand hides the face.
func requireNamed(t *testing.T, people, names []string) {
	require.Len(t, names, len(people))
	right := 0
	for i, name := range names {
		if name != "" {
			require.Equal(t, people[i], name)
			right++
		}
	}
	require.Greater(t, right, len(people)*8/10)
}

func TestPhoto(t *testing.T) {
	s := newContest(t, clipPeople)
	files, people := vgaPhotos(t)
	peer := func(way string, times int) func() float64 {
		return func() float64 {
			a := s.ask(way, "photos", slices.Repeat(files, times)...)
			requireNamed(t, slices.Repeat(people, times), a.Names)
			return a.MS
		}
	}
	// Neither side's start is counted, but Lintel's loading of the networks that only some photos need is.
	lintel := func(times int) func() float64 {
		return func() float64 {
			first := []string{"identify", files[0]}
			one, all := s.run(s.lintel(first...)), s.run(s.lintel(append(first, slices.Repeat(files, times)...)...))
			requireNamed(t, slices.Repeat(people, times), namesIn(t, all.stdout)[1:])
			return (all.cpu() - one.cpu()) / float64(times*len(files))
		}
	}
	ms := inTurns(9, lintel(3), peer("tuned", 3), lintel(1), peer("shipped", 1))
	row{t, "VGA JPEG, from bytes to a name, CPU time", "ms", ms[0]}.beats("tuned", ms[1], 1.4, 2)
	first := row{t, "The first 200 alone", "ms", ms[2]}
	first.beats("tuned", ms[1], 0, 0)
	first.beats("shipped", ms[3], 4, 0)
}

// firstLine times a program from its start to its first answer, by the wall's clock.
func firstLine(t *testing.T, cmd *exec.Cmd) (ms float64, line []byte) {
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	start := time.Now()
	require.NoError(t, cmd.Start())
	line, err = bufio.NewReader(stdout).ReadBytes('\n')
	ms = milliseconds(time.Since(start))
	require.NoError(t, err)
	require.NoError(t, cmd.Wait())
	return ms, line
}

func TestStart(t *testing.T) {
	s := newContest(t, clipPeople)
	files, people := vgaPhotos(t)
	peer := func(way string) func() float64 {
		return func() float64 {
			ms, line := firstLine(t, s.peer(way, "start", files[0]))
			require.Equal(t, people[:1], decode[answer](t, line)[0].Names)
			return ms
		}
	}
	peer("tuned")() // fills OpenVINO's cache
	ms := inTurns(7, func() float64 {
		ms, line := firstLine(t, s.lintel("identify", files[0]))
		require.Equal(t, people[:1], namesIn(t, line))
		return ms
	}, peer("tuned"), peer("shipped"))
	r := row{t, "Start to first answer", "ms", ms[0]}
	r.beats("tuned", ms[1], 4, 10)
	r.beats("shipped", ms[2], 4, 10)
}
