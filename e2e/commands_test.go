package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/watch"
	"lintel/testkit"
)

func (s *site) identify(file string) []watch.Face {
	return run[struct{ Faces []watch.Face }](s, "identify", file)[0].Faces
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	s := bareSite(t)
	for _, line := range []string{
		"enrolll", "enroll", "enroll A", "enroll --dir d A", "verify a", "people", "people lst", "people remove", "eval",
		"replay", "version --nope", "events --last 0", "status --threads -1", "serve --mqtt ftp://127.0.0.1", "serve --listen 80",
	} {
		o := s.try(strings.Fields(line)...)
		require.Equal(t, 2, o.status, line)
		require.Empty(t, o.stdout, line)
		require.Contains(t, o.stderr, "--help", line)
	}
}

func TestAMissingCommandsExampleIsWhole(t *testing.T) {
	s := bareSite(t)
	for line, example := range map[string]string{"people": "list", "access group": "add NAME", "consent text": "list"} {
		require.Contains(t, s.try(strings.Fields(line)...).stderr, "`lintel "+line+" "+example+"`")
	}
}

func TestCommandsThatNeedNoNetworks(t *testing.T) {
	s := bareSite(t)
	require.Empty(t, run[gallery.Person](s, "people", "list"))
	require.NotEmpty(t, run[struct{ Version string }](s, "version")[0].Version)
	require.Nil(t, s.status())
	require.Contains(t, s.try("completion", "bash").stdout, "complete ")
	require.Equal(t, outcome{1, "", "lintel: nobody is enrolled as \"A\"; `lintel people list` shows who is\n"}, s.try("people", "remove", "A"))

	s.configure("thread: 2\n")
	require.Equal(t, outcome{1, "", "lintel: " + s.path("lintel.yaml") + ": line 4: unknown key \"thread\"; did you mean \"threads\"?\n"}, s.try("status"))
}

func TestAnyTextIsAName(t *testing.T) {
	s := newSite(t)
	photo := s.dataset("clip_people/A/again.jpg")
	for _, name := range []string{"unknown", "a/b + #", "山田 太郎", "../..", "line\nbreak\x1b[2J", "Zoë"} {
		require.Equal(t, name, run[fileResult](s, "enroll", name, photo)[0].Person.Name)
		require.Equal(t, name, s.identify(photo)[0].Person.Name)
		require.NotContains(t, s.try("people", "list").stdout, "\x1b")
		// macOS spells accents apart from their letters.
		run[gallery.Person](s, "people", "remove", strings.ReplaceAll(name, "ë", "e\u0308"))
	}
	require.Empty(t, run[gallery.Person](s, "people", "list"))
}

func TestEnrolGivesEveryFileAResult(t *testing.T) {
	s := newSite(t)
	notes := s.path("notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("not a picture"), 0o600))
	files := []string{s.path("absent.jpg"), testkit.Clip(t, "sorry"), notes, s.dataset("clip_people/B/milk.jpg")}
	o := s.try(append([]string{"enroll", "--json", "B"}, files...)...)
	require.Equal(t, 1, o.status)
	results := decode[fileResult](t, o.stdout)
	require.Len(t, results, len(files))
	for i, r := range results {
		require.Equal(t, files[i], r.File)
		require.Equal(t, i%2 == 0, r.Error != "", r.Error)
	}
	require.Equal(t, []string{"B"}, matched(run[event.Event](s, "replay", testkit.Clip(t, "bird"))))
}

func TestAFolderEnrolsOnceHoweverOftenItIsGiven(t *testing.T) {
	s := newSite(t)
	var commands sync.WaitGroup
	outcomes := make([]outcome, 3)
	for i := range outcomes {
		commands.Go(func() { outcomes[i] = s.try("enroll", "--dir", s.dataset("clip_people")) })
	}
	commands.Wait()
	for _, o := range outcomes {
		require.Zero(t, o.status, o)
	}
	people := run[gallery.Person](s, "people", "list")
	require.Len(t, people, 5)
	for _, p := range people {
		require.Equal(t, 1, p.Templates)
	}
}

func TestVerify(t *testing.T) {
	s := newSite(t)
	same := func(a, b string) bool {
		return run[struct{ Same bool }](s, "verify", s.dataset(a), s.dataset(b))[0].Same
	}
	require.True(t, same("photos/same/plain.jpg", "photos/same/exif_6.jpg"))
	require.False(t, same("clip_people/A/again.jpg", "clip_people/B/milk.jpg"))
}

func TestEveryWayOfSavingAPhotoEnrolsAndMatches(t *testing.T) {
	s := newSite(t)
	files := s.glob("photos/same/*")
	require.Len(t, files, 22)
	run[fileResult](s, "enroll", "one", s.dataset("photos/same/plain.jpg"))
	for _, file := range files {
		require.NotNil(t, s.identify(file)[0].Person, file)
	}
	require.Len(t, run[fileResult](s, append([]string{"enroll", "one"}, files...)...), len(files))
}

func TestBadPhotosAreRefusedWithTheirCause(t *testing.T) {
	s := newSite(t)
	causes := map[string]string{
		"blurred.jpg": "blurred", "cut_short.jpg": "cut short", "empty.jpg": "empty",
		"no_face.jpg": "no face", "tiny_face.jpg": "px wide", "two_faces.jpg": "2 faces",
	}
	results := decode[fileResult](t, s.try(append([]string{"enroll", "--json", "one"}, s.glob("photos/refuse/*")...)...).stdout)
	require.Len(t, results, len(causes))
	for _, r := range results {
		require.Contains(t, r.Error, causes[filepath.Base(r.File)], r.File)
	}
	require.Empty(t, run[gallery.Person](s, "people", "list"))
}

func TestASecondRunAddsNothingWhateverTheOrderOfThePhotos(t *testing.T) {
	s := newSite(t)
	require.NoError(t, os.Mkdir(s.path("people"), 0o700))
	require.NoError(t, os.Symlink(s.dataset("lfw/Arnold_Schwarzenegger"), s.path("people/one")))
	s.try("enroll", "--dir", s.path("people"))
	before := run[gallery.Person](s, "people", "list")
	require.Greater(t, before[0].Templates, 5)
	s.try("enroll", "--dir", s.path("people"))
	require.Equal(t, before, run[gallery.Person](s, "people", "list"))
}
