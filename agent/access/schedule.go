package access

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lintel/agent/refusal"
)

const (
	// holiday is an eighth kind of day, which takes the place of its weekday.
	holiday      = time.Saturday + 1
	minutesInDay = 24 * 60
	maxSchedule  = 1000
)

// Schedule is weekly hours by the site's wall clock, such as
// "mon-fri 08:00-18:00, sat 22:00-02:00". Its zero value is never.
type Schedule struct {
	text  string
	spans [holiday + 1][]span
	// always is set if the spans leave no minute out, so that the time does not matter.
	always bool
}

// span is in minutes from the start of its day, and may end in the next.
type span struct{ from, until int }

// days is a set of weekdays and holiday.
type days uint8

const everyDay days = 1<<(holiday+1) - 1

var (
	dayNames  = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
	dayGroups = map[string]days{"always": everyDay, "daily": everyDay, "weekdays": 0b0111110, "weekends": 0b1000001, "holidays": 1 << holiday, "hol": 1 << holiday}
	dash      = regexp.MustCompile(`\s*[-–—]\s*`)
	hours     = regexp.MustCompile(`^(\d\d?)[:.]([0-5]\d)-(\d\d?)[:.]([0-5]\d)$`)
	// twelveHour is hours such as 9:00-5:00, whose end may well be meant for the afternoon.
	twelveHour = regexp.MustCompile(`^(0?[1-9]|1[0-2])[:.]\d\d-[1-9][:.]`)
)

// ParseSchedule reads days, each run of them followed by its hours. Days
// without hours are whole days, and hours without days are daily.
func ParseSchedule(text string) (Schedule, error) {
	if len(text) > maxSchedule {
		return Schedule{}, refusal.Invalid.Errorf("the hours are longer than %d characters", maxSchedule)
	}
	s := Schedule{text: strings.Join(strings.Fields(text), " ")}
	for clause := range strings.SplitSeq(dash.ReplaceAllString(strings.ToLower(s.text), "-"), ";") {
		if err := s.addClause(strings.Fields(strings.ReplaceAll(clause, ",", " "))); err != nil {
			return Schedule{}, err
		}
	}
	s.always = s.leavesNoGap()
	return s, nil
}

func (s *Schedule) addClause(words []string) error {
	var chosen days
	timed := false
	for _, word := range words {
		if named, ok := parseDays(word); ok {
			if timed {
				chosen, timed = 0, false
			}
			chosen |= named
			continue
		}
		hours, ok := parseSpan(word)
		if !ok {
			return refusal.Invalid.Errorf("%q is neither days nor hours; write such as \"mon-fri 08:00-18:00, sat 22:00-02:00\" or \"always\"", word)
		}
		if twelveHour.MatchString(word) {
			return refusal.Invalid.Errorf("%s could end in the morning or the afternoon; use the 24-hour clock with two digits, as in 09:00-17:00", word)
		}
		if chosen == 0 {
			if len(words) > 1 && slices.ContainsFunc(words, func(w string) bool { _, ok := parseDays(w); return ok }) {
				return refusal.Invalid.Errorf("the hours %s come before their days; write the days first, as in \"mon-fri 08:00-18:00\"", word)
			}
			chosen = everyDay
		}
		s.add(chosen, hours)
		timed = true
	}
	if !timed {
		s.add(chosen, span{0, minutesInDay})
	}
	return nil
}

func (s *Schedule) add(chosen days, hours span) {
	for day := range s.spans {
		if chosen&(1<<day) != 0 {
			s.spans[day] = append(s.spans[day], hours)
		}
	}
}

func parseDays(word string) (days, bool) {
	if group, ok := dayGroups[word]; ok {
		return group, true
	}
	from, until, isRange := strings.Cut(word, "-")
	if !isRange {
		until = from
	}
	first, last := weekday(from), weekday(until)
	if first < 0 || last < 0 {
		return 0, false
	}
	chosen := days(1 << last)
	for day := first; day != last; day = (day + 1) % len(dayNames) {
		chosen |= 1 << day
	}
	return chosen, true
}

func weekday(word string) int {
	return slices.IndexFunc(dayNames, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

func parseSpan(word string) (span, bool) {
	parts := hours.FindStringSubmatch(word)
	if parts == nil {
		return span{}, false
	}
	minutes := func(hour, minute string) int {
		h, _ := strconv.Atoi(hour)
		m, _ := strconv.Atoi(minute)
		return 60*h + m
	}
	s := span{minutes(parts[1], parts[2]), minutes(parts[3], parts[4])}
	// Equal times could mean all day, or none of it.
	valid := s.from < minutesInDay && s.until <= minutesInDay && s.from != s.until
	if s.until < s.from {
		s.until += minutesInDay
	}
	return s, valid
}

// leavesNoGap counts no span from the day before, which may be a holiday or not.
func (s Schedule) leavesNoGap() bool {
	for day := range holiday + 1 {
		for minute := range minutesInDay {
			if !s.covers(day, minute) {
				return false
			}
		}
	}
	return true
}

func (s *Schedule) covers(day time.Weekday, minute int) bool {
	return slices.ContainsFunc(s.spans[day], func(h span) bool { return h.from <= minute && minute < h.until })
}

// holds reports whether a local time is in the schedule. A span over midnight
// belongs to the day on which it begins.
func (s *Schedule) holds(local time.Time, holidays []Holiday) bool {
	kindOf := func(day time.Time) time.Weekday {
		if _, ok := holidayOn(day, holidays); ok {
			return holiday
		}
		return day.Weekday()
	}
	today, minute := calendarDay(local), 60*local.Hour()+local.Minute()
	return s.covers(kindOf(today), minute) || s.covers(kindOf(today.AddDate(0, 0, -1)), minute+minutesInDay)
}

// calendarDay is a local time's date in UTC, where every day has 24 hours.
func calendarDay(local time.Time) time.Time {
	return time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC)
}

func holidayOn(day time.Time, holidays []Holiday) (Holiday, bool) {
	date := Date(day.Format(time.DateOnly))
	for _, h := range holidays {
		if h.covers(date) {
			return h, true
		}
	}
	return Holiday{}, false
}

// IsZero reports whether the schedule is never.
func (s Schedule) IsZero() bool {
	return !slices.ContainsFunc(s.spans[:], func(spans []span) bool { return len(spans) > 0 })
}

// NeedsClock reports whether the time matters to the schedule.
func (s Schedule) NeedsClock() bool { return !s.always && !s.IsZero() }

// allows is holds for a clock that may be wrong: one that is not trusted is only within "always".
func (s Schedule) allows(local time.Time, holidays []Holiday, trusted bool) bool {
	return s.always || trusted && s.holds(local, holidays)
}

func (s Schedule) String() string { return s.text }

// MarshalText gives the schedule as it was written.
func (s Schedule) MarshalText() ([]byte, error) { return []byte(s.text), nil }

// UnmarshalText is ParseSchedule.
func (s *Schedule) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSchedule(string(text))
	return err
}

// MarshalBinary is MarshalText, for gob.
func (s Schedule) MarshalBinary() ([]byte, error) { return s.MarshalText() }

// UnmarshalBinary is UnmarshalText, for gob.
func (s *Schedule) UnmarshalBinary(text []byte) error { return s.UnmarshalText(text) }
