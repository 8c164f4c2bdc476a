package access

import (
	"slices"
	"time"
)

// Reason is the fixed word for why someone is denied.
type Reason string

// The reasons.
const (
	UnknownPerson  Reason = "unknown_person"
	Suspended      Reason = "suspended"
	NoConsent      Reason = "no_consent"
	NotYetValid    Reason = "not_yet_valid"
	Expired        Reason = "expired"
	NoRule         Reason = "no_rule"
	OutOfHours     Reason = "out_of_hours"
	OnHoliday      Reason = "holiday"
	ClockUntrusted Reason = "clock_untrusted"
	WrongPIN       Reason = "wrong_pin"
	NoPIN          Reason = "no_pin"
	LockedOut      Reason = "locked_out"
)

// Decision names the rule that grants, or else the reason.
type Decision struct {
	Granted bool   `json:"granted"`
	Rule    string `json:"rule,omitempty"`
	Reason  Reason `json:"reason,omitempty"`
}

// Decide says whether the person of that id may open a door, when the clock shows at.
func (b *Book) Decide(person, door string, at time.Time) Decision {
	return b.decide(person, b.inRules(door), at.In(b.Zone), b.trusted())
}

func (b *Book) decide(person, door string, local time.Time, trusted bool) Decision {
	_, enrolled := b.gallery.Name(person)
	b.mu.RLock()
	defer b.mu.RUnlock()
	p := b.permits.of(person)
	decision := b.byRules(p, door, local, trusted)
	switch {
	case !enrolled:
		return Decision{Reason: UnknownPerson}
	case p.Suspended:
		return Decision{Reason: Suspended}
	case p.needsFace() && b.withholds(p, local):
		return Decision{Reason: NoConsent}
	case decision.Reason == NoRule || !p.dated():
		return decision
	case !trusted:
		return Decision{Reason: ClockUntrusted}
	case p.From != "" && p.From.compare(local) > 0:
		return Decision{Reason: NotYetValid}
	case p.Until != "" && p.Until.compare(local) < 0:
		return Decision{Reason: Expired}
	}
	return decision
}

func (b *Book) byRules(p Permit, door string, local time.Time, trusted bool) Decision {
	if slices.Contains(p.Doors, door) {
		return Decision{Granted: true, Rule: PersonalRule}
	}
	reason := NoRule
	for i := range b.site.Rules {
		switch rule := &b.site.Rules[i]; {
		case !rule.appliesTo(p, door):
		case rule.Hours.allows(local, b.site.Holidays, trusted):
			return Decision{Granted: true, Rule: rule.Name}
		case !trusted:
			reason = ClockUntrusted
		case rule.Hours.holds(local, nil):
			reason = OnHoliday
		case reason == NoRule:
			reason = OutOfHours
		}
	}
	return Decision{Reason: reason}
}

func (r *Rule) appliesTo(p Permit, door string) bool {
	return slices.Contains(p.Groups, r.Group) && slices.Contains(r.Doors, door)
}

// Within reports whether the clock, which shows at, is within some hours, given
// the site's zone and holidays.
func (b *Book) Within(hours Schedule, at time.Time) bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return hours.allows(at.In(b.Zone), b.site.Holidays, b.trusted())
}
