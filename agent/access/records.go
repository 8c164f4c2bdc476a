package access

import (
	"slices"
)

// Permit is what one person holds. It is sealed under their own key.
type Permit struct {
	// Groups are ids. That of a group which has been removed means nothing.
	Groups []string `json:"groups,omitempty"`
	// Doors are open to the person at any hour, by PersonalRule.
	Doors []string `json:"doors,omitempty"`
	// From and Until bound the permit. A whole day counts as within it.
	From      Date   `json:"from,omitempty"`
	Until     Date   `json:"until,omitempty"`
	Suspended bool   `json:"suspended,omitempty"`
	Cards     []Card `json:"cards,omitempty"`
	PIN       PIN    `json:"pin,omitzero"`
	// Consents are in the order of their recording. The last one counts.
	Consents []Consent `json:"consents,omitempty"`
	// Lost is set, until they are resumed, where damage may have hidden a revocation.
	Lost bool `json:"lost,omitempty"`
}

func (p Permit) dated() bool { return p.From != "" || p.Until != "" }

// PersonalRule is the name of the rule by which a person opens the doors of their own permit.
const PersonalRule = "personal"

// Policy is what belongs to the whole site.
type Policy struct {
	Groups   []Group   `json:"groups"`
	Rules    []Rule    `json:"rules"`
	Holidays []Holiday `json:"holidays"`
}

// Group is some people, whose permits name it.
type Group struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Rule gives a group some doors at some hours.
type Rule struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Group is stored as an id.
	Group string   `json:"group"`
	Doors []string `json:"doors"`
	Hours Schedule `json:"hours"`
}

// Holiday is the whole days from one date to another, on which only a schedule's hours for holidays count.
type Holiday struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	From   Date   `json:"from"`
	Until  Date   `json:"until"`
	Yearly bool   `json:"yearly"`
}

// Dates tells in words when the holiday is.
func (h Holiday) Dates() string {
	text := string(h.From)
	if h.Until != h.From {
		text += " to " + string(h.Until)
	}
	if h.Yearly {
		text += ", and every year"
	}
	return text
}

func (h Holiday) covers(day Date) bool {
	if !h.Yearly {
		return h.From <= day && day <= h.Until
	}
	const year = len("2027-")
	from, until, day := h.From[year:], h.Until[year:], day[year:]
	if until < from {
		return from <= day || day <= until
	}
	return from <= day && day <= until
}

// siteRecord is the policy as it is stored.
type siteRecord struct {
	Policy
	// PINKey keys the hash of every PIN. It is made with the first.
	PINKey []byte        `json:"pin_key,omitempty"`
	Texts  []ConsentText `json:"consent_texts,omitempty"`
}

// clone returns a record whose lists can be changed without changing s.
func (s siteRecord) clone() *siteRecord {
	s.Groups, s.Rules, s.Holidays = slices.Clone(s.Groups), slices.Clone(s.Rules), slices.Clone(s.Holidays)
	s.Texts = slices.Clone(s.Texts)
	return &s
}
