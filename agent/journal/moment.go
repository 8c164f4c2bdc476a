package journal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	amountAgo = regexp.MustCompile(`^-?((?:\d+(?:\.\d+)? ?[a-z]+ ?)+?)(?: ago)?$`)
	amount    = regexp.MustCompile(`([\d.]+) ?([a-z]+)`)
	units     = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
	// dayAndClock parts the two. Either may be absent.
	dayAndClock = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|[a-z]+)?[ t]?(.*)$`)
	// spacedOffset is one whose + was lost in a URL.
	spacedOffset = regexp.MustCompile(` \+?(\d\d:?\d\d)$`)
	clocks       = []string{"15:04", "15:04:05", "3PM", "3:04PM", "15:04Z07:00", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07"}
)

// parseMoment reads a time, or a whole day, and returns its start and its end.
// Empty text gives zero times.
func parseMoment(typed string, now time.Time) (start, end time.Time, _ error) {
	text := strings.Join(strings.Fields(strings.ToLower(typed)), " ")
	switch ago, isAmount := parseAmount(text); {
	case text == "":
		return start, end, nil
	case text == "now":
		return now, now, nil
	case isAmount:
		return now.Add(-ago), now.Add(-ago), nil
	}
	parts := dayAndClock.FindStringSubmatch(text)
	if date, ok := parseDay(parts[1], now); ok {
		on := func(days int, t time.Time, zone *time.Location) time.Time {
			return time.Date(date.Year(), date.Month(), date.Day()+days, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
		}
		if parts[2] == "" {
			return on(0, time.Time{}, now.Location()), on(1, time.Time{}, now.Location()), nil
		}
		clock := strings.ToUpper(strings.NewReplacer(" utc", "z", " ", "").Replace(spacedOffset.ReplaceAllString(parts[2], "+$1")))
		for _, layout := range clocks {
			if t, err := time.ParseInLocation(layout, clock, time.UTC); err == nil {
				zone := now.Location()
				if strings.Contains(layout, "Z") {
					zone = t.Location()
				}
				return on(0, t, zone), on(0, t, zone), nil
			}
		}
	}
	return start, end, fmt.Errorf("must be a time such as 2027-01-31 (the year first), \"2027-01-31 08:00\", 08:00, yesterday, monday or 2h, not %q", typed)
}

// parseAmount reads such as "90m", "1h30m" and "2 days ago".
func parseAmount(text string) (total time.Duration, ok bool) {
	const longest = 100 * 365 * day
	whole := amountAgo.FindStringSubmatch(text)
	if whole == nil {
		return 0, false
	}
	for _, part := range amount.FindAllStringSubmatch(whole[1], -1) {
		unit, known := units[part[2]]
		if !known && len(part[2]) > 2 {
			unit, known = units[strings.TrimSuffix(part[2], "s")]
		}
		n, err := strconv.ParseFloat(part[1], 64)
		if !known || err != nil || n*float64(unit) > float64(longest-total) {
			return 0, false
		}
		total += time.Duration(n * float64(unit))
	}
	return total, true
}

// parseDay reads a date, or a word for one. A weekday is the last such day, which may be today.
func parseDay(text string, now time.Time) (time.Time, bool) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	for back := range 7 {
		date := today.AddDate(0, 0, -back)
		name := strings.ToLower(date.Weekday().String())
		if text == name || text == name[:3] || back == 0 && (text == "" || text == "today") || back == 1 && text == "yesterday" {
			return date, true
		}
	}
	date, err := time.Parse("2006-1-2", strings.NewReplacer("/", "-", ".", "-").Replace(text))
	return date, err == nil && date.Year() > 1 && date.Year() < 9999
}
