package access

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lintel/agent/refusal"
)

// Question asks whether the person of that id may open a door. At is a time in
// the site's zone, in one of the forms that When reads.
type Question struct{ Person, Door, At string }

// Explanation is a decision, with what led to it.
type Explanation struct {
	Decision
	Door string    `json:"door"`
	At   time.Time `json:"at"`
	// Why says it in a sentence.
	Why string `json:"why"`
	// Note, if not empty, warns that the door would decide otherwise as things stand.
	Note string `json:"note,omitempty"`
}

// Explain decides as a door would. For a time other than now, it supposes that the clock will be trusted.
func (b *Book) Explain(q Question, now time.Time) (Explanation, error) {
	who, missing := b.Standing(q.Person)
	door, noDoor := b.Doors().Find(q.Door)
	at, noTime := When(q.At, now.In(b.Zone))
	if err := cmp.Or(missing, noDoor, noTime); err != nil {
		return Explanation{}, err
	}
	trusted := b.trusted()
	e := Explanation{Decision: b.decide(q.Person, door, at, trusted || !at.Equal(now)), Door: door, At: at.Truncate(time.Second)}
	e.Why = b.why(e, who)
	if e.Granted && !b.decide(q.Person, door, at, trusted).Granted {
		e.Note = "this holds only once the clock is trusted, and now it is not; see `lintel clock`"
	} else if e.Granted && b.withholdsAt(q.Person, at) {
		e.Note = "this holds only for their card or PIN; their face is not recognised without their consent"
	}
	return e, nil
}

func (b *Book) why(e Explanation, who Standing) string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	var rules []string
	for i := range b.site.Rules {
		if r := &b.site.Rules[i]; r.appliesTo(b.permits.of(who.Person.ID), e.Door) && (!e.Granted || r.Name == e.Rule) {
			rules = append(rules, fmt.Sprintf("the rule %q gives the group %q the hours %s", r.Name, b.groupNames[r.Group], r.Hours))
		}
	}
	switch hours := strings.Join(rules, ", and "); e.Reason {
	case "":
		return cmp.Or(hours, "the door is one of their own")
	case OutOfHours:
		return "it is out of hours: " + hours
	case OnHoliday:
		return fmt.Sprintf("it is the holiday %q, when only hours for holidays count: %s", b.holidayAround(e.At), hours)
	case NotYetValid:
		return fmt.Sprintf("their permit begins on %s", who.From)
	case Expired:
		return fmt.Sprintf("their permit is valid until %s", who.Until)
	case ClockUntrusted:
		return "their dates or hours depend on the clock, which nothing has confirmed since boot; see `lintel clock`"
	case NoRule:
		return "the door is not one of their own, and no rule gives it to a group of theirs"
	case NoConsent:
		return "their face is not recognised without their consent, and they have no card, nor a PIN that opens alone"
	case Suspended:
		return "they are suspended"
	default:
		return "they have been removed"
	}
}

// holidayAround names the holiday of that day or, for a span over midnight, of the day before.
func (b *Book) holidayAround(local time.Time) string {
	for _, day := range []time.Time{calendarDay(local), calendarDay(local).AddDate(0, 0, -1)} {
		if h, ok := holidayOn(day, b.site.Holidays); ok {
			return h.Name
		}
	}
	return ""
}

// When reads a time in now's zone: "2027-01-31 17:00", today's "17:00", the
// coming "sat 17:00", or one with its own offset, as in RFC 3339. No text is now.
func When(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" || text == "now" {
		return now, nil
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.In(now.Location()), nil
	}
	day, clock, hasDay := strings.Cut(strings.ToLower(text), " ")
	date := calendarDay(now)
	if wanted := weekday(day); !hasDay && !strings.Contains(day, "-") {
		text = date.Format(time.DateOnly) + " " + day
	} else if wanted >= 0 {
		text = date.AddDate(0, 0, (wanted+7-int(now.Weekday()))%7).Format(time.DateOnly) + " " + clock
	}
	for _, layout := range []string{minuteLayout, time.DateTime} {
		wall, err := time.Parse(layout, strings.Replace(text, "T", " ", 1))
		if err != nil {
			continue
		}
		t, _ := time.ParseInLocation(layout, wall.Format(layout), now.Location())
		if t.Format(layout) != wall.Format(layout) {
			return t, refusal.Invalid.Errorf("there is no %s, as the clocks go forward then", wall.Format(minuteLayout))
		}
		return t, nil
	}
	return now, refusal.Invalid.Errorf("write the time as \"2027-01-31 17:00\", \"sat 17:00\" or 17:00")
}
