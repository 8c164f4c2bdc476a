package gallery

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/face"
	"lintel/inference/match"
	"lintel/store"
)

func sample(v ...float32) face.Sample {
	return face.Sample{Model: "m", Embedding: face.Unit(v), Traits: face.Traits{Width: 100, Quality: 1}}
}

func enrolment(name string, s face.Sample) Enrolment {
	return Enrolment{Name: name, Source: fmt.Sprint([]float32(s.Embedding)), Views: []View{{s, face.NewImage(112, 112)}}}
}

func open(t *testing.T, dir string) (*Gallery, *store.People) {
	people, err := store.OpenPeople(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = people.Close() })
	g, err := Load(people, match.Standard)
	require.NoError(t, err)
	return g, people
}

func enrol(t *testing.T, g *Gallery, name string, s face.Sample) Enrolled {
	enrolled, err := g.Enrol(enrolment(name, s))
	require.NoError(t, err)
	return enrolled
}

func named(g *Gallery, probe face.Sample) string {
	if r := g.Search(probe); r.Accepted() {
		return r.Person.Name
	}
	return ""
}

func TestUnknownIsTheDefaultAnswer(t *testing.T) {
	g, _ := open(t, t.TempDir())
	require.Empty(t, named(g, sample(1, 0, 0)), "an empty gallery")
	enrol(t, g, "a", sample(1, 0, 0))
	enrol(t, g, "b", sample(0, 1, 0))

	require.Equal(t, "a", named(g, sample(1, 0.2, 0.2)))
	require.Empty(t, named(g, sample(0.3, 0, 1)), "nearest to a, but not near")
	require.Empty(t, named(g, sample(1, 0.95, 0)), "near to both")
	other := sample(1, 0, 0)
	other.Model = "another"
	require.Empty(t, named(g, other), "another model's embedding")
}

func TestAPersonIsNotTheirOwnRunnerUp(t *testing.T) {
	g, _ := open(t, t.TempDir())
	enrol(t, g, "a", sample(1, 0.1, 0))
	enrol(t, g, " a ", sample(1, 0, 0.1))
	require.Equal(t, "a", named(g, sample(1, 0, 0)))
}

func TestChangesOutliveTheProcess(t *testing.T) {
	dir := t.TempDir()
	g, people := open(t, dir)
	kept := enrol(t, g, "kept", sample(1, 0, 0))
	_, err := g.Remove(enrol(t, g, "gone", sample(0, 1, 0)).Person.ID)
	require.NoError(t, err)
	require.Empty(t, named(g, sample(0, 1, 0)))
	require.NoError(t, people.Close())

	g, _ = open(t, dir)
	require.Equal(t, []Person{kept.Person}, g.People())
	require.Equal(t, "kept", named(g, sample(1, 0, 0)))
	require.Empty(t, enrol(t, g, "kept", sample(1, 0, 0)).Added)
}

func TestLimits(t *testing.T) {
	g, _ := open(t, t.TempDir())
	for name, cause := range map[string]string{" ": "empty", "\xff": "not UTF-8", strings.Repeat("é", maxNameLength+1): "longer than"} {
		_, err := g.Enrol(enrolment(name, sample(1)))
		require.ErrorContains(t, err, cause)
	}
	for i := range maxTemplates {
		enrol(t, g, "a", sample(200, float32(i)))
	}
	_, err := g.Enrol(enrolment("a", sample(200, -1)))
	require.ErrorContains(t, err, "is the limit")
}
