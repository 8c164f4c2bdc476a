package gallery

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWithheldFaceIsNeitherNamedNorTakenForALookAlike(t *testing.T) {
	g, _ := open(t, t.TempDir())
	ada := enrol(t, g, "Ada", sample(1, 0, 0)).Person.ID
	sister := enrolment("Her sister", sample(1, 0.6, 0))
	sister.Force = true
	enrolled, err := g.Enrol(sister)
	require.NoError(t, err)
	require.True(t, g.Compare(enrolled.Person.ID, sample(1, 0, 0)).Accepted(), "alone in the gallery, her sister would take Ada's face")

	g.Withholds = func(person string) bool { return person == ada }
	require.Zero(t, g.Search(sample(1, 0, 0)))
	require.Zero(t, g.Compare(ada, sample(1, 0, 0)))
	ranked := g.Rank(sample(1, 0, 0), 5)
	require.Len(t, ranked, 1)
	require.False(t, ranked[0].Accepted())
	_, err = g.Enrol(enrolment("Ada again", sample(1, -0.1, 0)))
	require.ErrorContains(t, err, `already enrolled as "Ada"`)
}
