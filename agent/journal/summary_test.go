package journal

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
)

func TestSummariesHideNothingAndSpareTheRest(t *testing.T) {
	const size, spell = 5000, 700
	l := emptyLog(t)
	var all []event.Event
	for i := range size {
		// Each value comes in spells, and the clock is once set back.
		e := event.New(someTypes[i/spell%2*2+i%2], "hall", dawn.Add(time.Duration(i%4000)*time.Second))
		e.Camera, e.Door, e.Person = someNames[i/spell%5], someNames[i/2000], &event.Person{ID: fmt.Sprint("p", i/50)}
		all = append(all, e)
		l.Append(e)
	}
	require.NoError(t, l.Flush())

	moment := rapid.OneOf(rapid.Just(time.Time{}), rapid.Map(rapid.SampledFrom([]int{0, 1022, 1023, 1024, 2047, 3000, 3999, 4000}), func(n int) time.Time {
		return dawn.Add(time.Duration(n) * time.Second)
	}))
	name := rapid.OneOf(rapid.Just(""), rapid.SampledFrom(someNames))
	rapid.Check(t, func(t *rapid.T) {
		f := Filter{
			Person: rapid.SampledFrom([]string{"", "p0", "p20", "p61", "p99"}).Draw(t, "person"), Camera: name.Draw(t, "camera"), Door: name.Draw(t, "door"),
			Types: rapid.SliceOfN(rapid.SampledFrom(someTypes), 0, 2).Draw(t, "types"), Since: moment.Draw(t, "since"), Until: moment.Draw(t, "until"),
		}
		want := ids(slices.DeleteFunc(slices.Clone(all), func(e event.Event) bool { return !f.Allows(e) }))
		require.Equal(t, want, ids(each(t, l, Selection{Filter: f, Last: All})))
		found, _, err := l.Find(f, 0, size)
		require.NoError(t, err)
		slices.Reverse(found)
		require.Equal(t, want, ids(found))
	})

	for _, f := range []Filter{{Person: "p"}, {Door: "back"}, {Camera: "yard"}, {Types: []event.Type{event.Spoof}}, {Until: dawn}, {Since: dawn.Add(2 * time.Hour)}} {
		for _, back := range []bool{false, true} {
			scan, read := f.scan(0, back), 0
			scan.Limit, scan.Sieve = 1, func([]byte) bool { read++; return false }
			_, _, err := l.disk.Scan(scan)
			require.NoError(t, err)
			require.Less(t, read, size/3, "%+v", f)
		}
	}
}
