package journal

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	now := time.Date(2027, 3, 29, 14, 30, 0, 0, berlin) // the Monday after the clocks went forward
	for want, forms := range map[string][]string{
		"2027-03-29T14:30:00+02:00": {"now", "14:30", "2:30pm", "2:30 PM", "today 14:30", " 2027-03-29  14:30 ", "2027-03-29T14:30:00", "2027/3/29 14:30"},
		"2027-03-29T13:00:00+02:00": {"90m", "1h30m", "1h 30m", "1.5h", "-90min", "90 minutes ago", "1pm", "2027-03-29T11:00:00.000Z", "2027-03-29 11:00 UTC"},
		"2027-03-29T08:00:00+02:00": {"8:00", "2027-03-29T07:00:00+01:00", "2027-03-29T07:00:00 01:00", "2027-03-29 07:00:00 +0100", "2027-03-29T01:00-05:00"},
		"2027-03-29T00:00:00+02:00": {"today", "Monday", "mon", "2027-03-29", "2027.03.29"},
		"2027-03-28T00:00:00+01:00": {"yesterday", "sunday"},
		"2027-03-27T13:30:00+01:00": {"2d", "2 days ago", "sat 13:30"},
	} {
		for _, typed := range forms {
			f, err := Terms{Since: typed}.Filter(now)
			require.NoError(t, err, typed)
			require.Equal(t, want, f.Since.In(berlin).Format(time.RFC3339), typed)
		}
	}
	f, err := Terms{Since: "yesterday", Until: "yesterday"}.Filter(now)
	require.NoError(t, err)
	require.Equal(t, 23*time.Hour, f.Until.Sub(f.Since), "until takes in the whole of a day")

	for _, typed := range []string{"04/01/2027", "4.1.27", "2027-02-30", "25:00", "5", "5ms", "3 months", "soon", "t", "99999999999999w", "0001-01-01"} {
		_, err := Terms{Until: typed}.Filter(now)
		require.ErrorContains(t, err, "until must be a time such as", typed)
	}
	_, err = Terms{Since: "1h", Until: "2h"}.Filter(now)
	require.ErrorContains(t, err, "later than")
}

func TestTypesAsPeopleTypeThem(t *testing.T) {
	f, err := Terms{Types: []string{"Granted, denied", "", "door"}}.Filter(dawn)
	require.NoError(t, err)
	require.Equal(t, []event.Type{event.Granted, event.Denied, event.Door}, f.Types)
	_, err = Terms{Types: []string{"grant"}}.Filter(dawn)
	require.ErrorContains(t, err, "granted")
}

func FuzzParseMoment(f *testing.F) {
	for _, seed := range []string{"2 days ago", "2027-03-29T07:00:00 01:00", "mon 3pm", "\xff\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if start, end, err := parseMoment(typed, dawn); err == nil {
			require.Contains(t, []time.Duration{0, day}, end.Sub(start))
		}
	})
}
