package access

import (
	"strings"
	"time"

	"lintel/agent/refusal"
)

const minuteLayout = "2006-01-02 15:04"

// Date is a day in the site's calendar, "2027-01-31", or a minute of it,
// "2027-01-31 17:00". The empty one is no date. Dates sort as their text does.
type Date string

// ParseDate reads a date, whose time may also follow a T.
func ParseDate(text string) (Date, error) {
	if text = strings.Replace(strings.TrimSpace(text), "T", " ", 1); text == "" {
		return "", nil
	}
	for _, layout := range []string{time.DateOnly, minuteLayout} {
		if t, err := time.Parse(layout, text); err == nil {
			return Date(t.Format(layout)), nil
		}
	}
	return "", refusal.Invalid.Errorf("%.40q is not a date such as 2027-01-31 or \"2027-01-31 17:00\"", text)
}

func (d Date) wholeDay() bool { return len(d) == len(time.DateOnly) }

// compare is 0 during a whole day. A minute is an instant, so that what has
// ended does not begin again when the clocks go back.
func (d Date) compare(local time.Time) int {
	if d.wholeDay() {
		return strings.Compare(string(d), local.Format(time.DateOnly))
	}
	if instant, _ := time.ParseInLocation(minuteLayout, string(d), local.Location()); instant.After(local) {
		return 1
	}
	return -1
}

// asStart and asEnd write midnight as the whole day that it begins or ends.
func (d Date) asStart() Date { return Date(strings.TrimSuffix(string(d), " 00:00")) }

func (d Date) asEnd() Date {
	if midnight, err := time.Parse(minuteLayout, string(d)); err == nil && d != d.asStart() {
		return Date(midnight.AddDate(0, 0, -1).Format(time.DateOnly))
	}
	return d
}
