package access

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSchedules(t *testing.T) {
	holidays := []Holiday{{From: "2027-01-06", Until: "2027-01-06"}} // a Wednesday
	for hours, c := range map[string]struct{ in, out []string }{
		"mon-fri 08:00-18:00":                       {[]string{"mon 08:00", "fri 17:59"}, []string{"mon 07:59", "fri 18:00", "sat 12:00", "wed 12:00"}},
		"Monday – Friday 8.00 - 12:00, 13:00-17:00": {[]string{"tue 11:59", "tue 13:00"}, []string{"tue 12:30", "sun 14:00"}},
		"mon, thu 09:00-10:00, sat 11:00-12:00":     {[]string{"mon 09:30", "thu 09:30", "sat 11:30"}, []string{"sat 09:30", "mon 11:30", "tue 09:30"}},
		"sun; mon 09:00-10:00":                      {[]string{"sun 00:00", "sun 23:59"}, []string{"mon 00:00"}},
		"fri-mon":                                   {[]string{"fri 00:00", "sun 12:00", "mon 23:59"}, []string{"tue 00:00", "thu 23:59"}},
		"weekdays 22:00-06:00":                      {[]string{"mon 22:00", "wed 05:59", "sat 05:59"}, []string{"mon 05:00", "wed 23:00", "thu 03:00", "sat 22:00"}},
		"sat 18:00-00:00, sun 18:00-24:00":          {[]string{"sat 23:59", "sun 23:59"}, []string{"sun 00:00", "mon 00:00"}},
		"holidays 10:00-12:00":                      {[]string{"wed 11:00"}, []string{"tue 11:00", "2027-01-13 11:00"}},
		"07:00-09:00":                               {[]string{"wed 08:00", "sun 08:00"}, []string{"sun 09:00"}},
		"mon-sun":                                   {[]string{"tue 23:59"}, []string{"wed 00:00"}},
		"":                                          {nil, []string{"mon 12:00"}},
	} {
		s := schedule(t, hours)
		for _, when := range c.in {
			require.True(t, s.holds(at(t, when).In(berlin), holidays), "%s at %s", hours, when)
		}
		for _, when := range c.out {
			require.False(t, s.holds(at(t, when).In(berlin), holidays), "%s at %s", hours, when)
		}
		require.Equal(t, hours != "", s.NeedsClock(), hours)
	}
	for _, hours := range []string{"always", "daily 00:00-24:00", "mon-sun, holidays", "00:00-12:00 12:00-00:00"} {
		require.False(t, schedule(t, hours).NeedsClock(), hours)
	}
	for _, hours := range []string{"mo", "mon 8-18", "mon 08:00", "mon 08:00-08:00", "mon 24:00-06:00", "mon 08:00-24:01", "mon 08:60-10:00", "08:00-10:00 mon", "mon 9:00am-5:00pm", "never"} {
		_, err := ParseSchedule(hours)
		require.Error(t, err, hours)
	}
}

func TestHoursThatCouldEndInTheAfternoonAreRefused(t *testing.T) {
	for _, text := range []string{"mon-fri 9:00-5:00", "09:00-5:30", "8:00-12:00, 1:00-5:00"} {
		_, err := ParseSchedule(text)
		require.ErrorContains(t, err, "24-hour clock", text)
	}
	for _, text := range []string{"09:00-05:00", "22:00-6:00", "8:00-18:00"} {
		_, err := ParseSchedule(text)
		require.NoError(t, err, text)
	}
}

func TestHoursFollowTheWallClockAcrossItsChanges(t *testing.T) {
	minutesOpen := func(hours, saturday string) (n int) {
		s, start := schedule(t, hours), at(t, saturday+" 12:00")
		for m := range 36 * 60 {
			if s.holds(start.Add(time.Duration(m)*time.Minute).In(berlin), nil) {
				n++
			}
		}
		return n
	}
	const spring, autumn = "2027-03-27", "2027-10-30"
	require.Equal(t, 7*60, minutesOpen("sat 22:00-06:00", spring))
	require.Equal(t, 9*60, minutesOpen("sat 22:00-06:00", autumn))
	require.Equal(t, 0, minutesOpen("sun 02:00-02:30", spring))
	require.Equal(t, 60, minutesOpen("sun 02:00-02:30", autumn))
	require.Equal(t, 60, minutesOpen("sun 08:00-09:00", spring))
}

// The model lays each span out on the week's minutes.
func TestSchedulesFollowAModel(t *testing.T) {
	const week = 7 * minutesInDay
	rapid.Check(t, func(t *rapid.T) {
		var open [week]bool
		var text string
		for range rapid.IntRange(1, 4).Draw(t, "spans") {
			day, from, length := rapid.IntRange(0, 6).Draw(t, "day"), rapid.IntRange(0, minutesInDay-1).Draw(t, "from"), rapid.IntRange(1, minutesInDay-1).Draw(t, "length")
			until := (from + length) % minutesInDay
			text += fmt.Sprintf("%s %d:%02d-%02d:%02d, ", dayNames[day][:3], from/60, from%60, until/60, until%60)
			for m := range length {
				open[(day*minutesInDay+from+m)%week] = true
			}
		}
		s, sunday := schedule(t, text), time.Date(2027, 1, 3, 0, 0, 0, 0, berlin)
		for m := rapid.IntRange(0, 16).Draw(t, "first"); m < week; m += 17 {
			if s.holds(sunday.Add(time.Duration(m)*time.Minute), nil) != open[m] {
				t.Fatalf("%s is wrong in minute %d", text, m)
			}
		}
	})
}

func TestYearlyHolidays(t *testing.T) {
	h := Holiday{From: "2020-12-31", Until: "2021-01-02", Yearly: true}
	for day, want := range map[Date]bool{"2027-12-30": false, "2027-12-31": true, "2028-01-02": true, "2028-01-03": false} {
		require.Equal(t, want, h.covers(day), day)
	}
}

func TestWhen(t *testing.T) {
	for text, want := range map[string]string{
		"": "2027-01-04T11:00:00Z", "17:00": "2027-01-04T16:00:00Z", "Sun 7:30": "2027-01-10T06:30:00Z", "Tue 07:30": "2027-01-05T06:30:00Z",
		"2027-07-01T17:00": "2027-07-01T15:00:00Z", "2027-07-01 17:00:05": "2027-07-01T15:00:05Z", "2027-07-01T17:00:00-04:00": "2027-07-01T21:00:00Z",
	} {
		require.Equal(t, want, at(t, text).Format(time.RFC3339), text)
	}
	for text, want := range map[string]string{"2027-03-28 02:30": "clocks go forward", "2027-01-31": "write the time", "01/02/2027 10:00": "write the time"} {
		_, err := When(text, time.Now().In(berlin))
		require.ErrorContains(t, err, want)
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"mon-fri 08:00-18:00, sat; hol 22:00-02:00", "212:7041", "raw:37:1ABCDEF", "2027-01-31T17:00", "sat 17:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSchedule(text); err == nil {
			require.Equal(t, s, schedule(t, s.String()))
		}
		if c, err := ParseCard(text); err == nil {
			again, err := ParseCard(c.Reveal())
			require.NoError(t, err)
			require.Equal(t, c, again)
		}
		if d, err := ParseDate(text); err == nil {
			again, err := ParseDate(string(d.asEnd()))
			require.NoError(t, err)
			require.Equal(t, d.asEnd(), again)
		}
		_, _ = When(text, time.Now())
	})
}
