package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/watch"
	"lintel/inference/models"
	"lintel/testkit"
)

// namedIn lists whom identify names in a photo, and what else it says.
func (s *site) namedIn(file string) (names []string, notes string) {
	o := s.try("identify", "--json", file)
	require.Zero(s, o.status, o.stderr)
	for _, f := range decode[struct{ Faces []watch.Face }](s, o.stdout)[0].Faces {
		if f.Person != nil {
			names = append(names, f.Person.Name)
		}
	}
	return names, o.stderr
}

// lfwPeople makes a folder of people with two photos each.
func (s *site) lfwPeople(count int) string {
	dir := s.TempDir()
	for _, second := range s.glob("lfw/*/*_0002.jpg")[:count] {
		person := filepath.Join(dir, filepath.Base(filepath.Dir(second)))
		require.NoError(s, os.Mkdir(person, 0o700))
		for _, file := range []string{filepath.Join(filepath.Dir(second), filepath.Base(person)+"_0001.jpg"), second} {
			require.NoError(s, os.Symlink(file, filepath.Join(person, filepath.Base(file))))
		}
	}
	return dir
}

func TestChangingTheEmbedderCarriesTheGalleryOver(t *testing.T) {
	s := newSite(t)
	one, lookAlike := s.glob("chokepoint/people/24/*")[0], s.glob("chokepoint/people/36/*")[0]
	run[fileResult](s, "enroll", "24", one)
	s.enrolClipPeople("A")
	likeness := func() float32 { return run[struct{ Score float32 }](s, "verify", one, lookAlike)[0].Score }
	underMBF := likeness()

	s.configure("recognition: {embedder: mfn}")
	require.Less(t, likeness(), underMBF, "mfn's raw cosine is higher than mbf's, and its scale must make up for that")
	names, notes := s.namedIn(one)
	require.Equal(t, []string{"24"}, names)
	require.Contains(t, notes, "re-embedded 2 templates with mfn")
	names, notes = s.namedIn(lookAlike)
	require.Empty(t, names)
	require.NotContains(t, notes, "re-embedded")
	require.Zero(t, run[fileResult](s, "enroll", "24", one)[0].Added, "the template still knows its source")

	s.configure("")
	daemon := s.serve()
	require.Contains(t, daemon.output(), "re-embedded 2 templates with mbf")
	s.configure("recognition: {embedder: mfn}")
	for _, args := range [][]string{{"identify", one}, {"enroll", "36", lookAlike}} {
		o := s.try(args...)
		require.Equal(t, 1, o.status)
		require.Contains(t, o.stderr, "the daemon embeds faces with mbf")
	}
	require.Len(t, run[struct{}](s, "people", "list"), 2)
}

func TestAUsersOwnEmbedder(t *testing.T) {
	s := newSite(t)
	file, people := testkit.Shared(t, "peers/w600k_mbf.onnx"), s.lfwPeople(36)
	s.enrolClipPeople("A")
	s.configure("recognition: {embedder: mine}")
	for cause, args := range map[string][]string{
		`there is no embedder "mine"`: {"setup"},
		"need at least 30":            {"model", "add", "mine", file, "--faces", s.lfwPeople(2)},
		"does not tell people apart":  {"model", "add", "mine", file, "--faces", people, "--std", "1", "--mean", "0"},
		"--std must":                  {"model", "add", "mine", file, "--faces", people, "--std", "0"},
	} {
		o := s.try(args...)
		require.NotZero(t, o.status, cause)
		require.Contains(t, o.stderr, cause)
	}

	added := run[models.Added](s, "model", "add", "mine", file, "--faces", people)[0]
	require.Equal(t, models.Dynamic, added.Form)
	require.Greater(t, added.Scale.Stretch, float32(0.3), "so few people call for caution")
	require.Greater(t, added.Lengths.Usual, added.Lengths.Faint)
	require.FileExists(t, s.path("data/models/mine.weights"))
	require.Contains(t, s.try("model", "add", "mine", file, "--faces", people).stderr, "already")

	names, notes := s.namedIn(s.glob("clip_people/A/*")[0])
	require.Equal(t, []string{"A"}, names)
	require.Contains(t, notes, "re-embedded 1 template with mine")
	names, _ = s.namedIn(s.glob("clip_people/B/*")[0])
	require.Empty(t, names)

	listed := map[models.ID]models.Facts{}
	for _, facts := range run[models.Facts](s, "model", "list") {
		require.Positive(t, facts.Milliseconds)
		require.Positive(t, facts.Bytes)
		listed[facts.Name] = facts
	}
	require.Len(t, listed, len(models.All())+1)
	require.InEpsilon(t, 3.4e6, listed[models.MBF].Parameters, 0.03, "as its makers state")
	require.InEpsilon(t, 0.9e9, listed[models.MBF].FLOPs, 0.04)
	require.True(t, listed["mine"].Own)

	daemon := s.serve()
	require.Contains(t, s.try("model", "remove", "mine").stderr, "the daemon is using mine")
	daemon.stop()
	run[struct{}](s, "model", "remove", "mine")
	s.configure("")
	names, _ = s.namedIn(s.glob("clip_people/A/*")[0])
	require.Equal(t, []string{"A"}, names)

	var actions []string
	changes := run[api.Change](s, "changes")
	for _, c := range changes {
		actions = append(actions, c.Action)
		require.Equal(t, auth.AtMachine(os.Getuid()), c.By)
	}
	require.Equal(t, []string{"person.enrol", "model.add", "gallery.reembed", "model.remove", "gallery.reembed"}, actions)
	require.Equal(t, "mine", changes[1].Detail)
	require.Contains(t, changes[2].Detail, "1 re-embedded")
}
