package gallery

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestManyAtOnceFareAsOneAtATime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]Enrolment, 120)
	for i := range all {
		// Few names and few faces, so that there are repeats, look-alikes and doubts.
		v := make([]float32, 40)
		v[random.IntN(len(v))], v[random.IntN(len(v))] = 1, float32(random.IntN(3))*0.45+0.01
		all[i] = enrolment(fmt.Sprint(random.IntN(60)), sample(v...))
		all[i].Force = i%7 == 0
	}
	all[3].Name, all[9] = " ", all[8]
	dir := t.TempDir()
	together, people := open(t, dir)
	apart, _ := open(t, t.TempDir())
	enrolled, failures := together.EnrolAll(all)
	refused := 0
	for i, e := range all {
		want, err := apart.Enrol(e)
		if err != nil {
			refused++
		}
		require.Equal(t, err == nil, failures[i] == nil, i)
		require.Equal(t, want.Warning == "", enrolled[i].Warning == "", i)
		require.Equal(t, want.Person.Templates, enrolled[i].Person.Templates, i)
		require.Len(t, enrolled[i].Added, len(want.Added), i)
	}
	require.InDelta(t, 60, refused, 40, "the enrolments must go both ways")

	require.NoError(t, people.Close())
	again, _ := open(t, dir)
	require.Equal(t, together.People(), again.People())
	enrolled, failures = together.EnrolAll([]Enrolment{enrolment("unsaved", sample(1))})
	require.Error(t, failures[0])
	require.Zero(t, enrolled[0])
}
