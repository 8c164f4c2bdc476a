package access

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lintel/agent/gallery"
	"lintel/agent/refusal"
)

const (
	// maxConsents is how many of a person's latest entries are kept.
	maxConsents = 32
	// EndingDays is how long before its end a consent is listed as ending.
	EndingDays = 30
)

// Ways are those in which a consent can be given.
var Ways = []string{"written", "electronic", "spoken"}

// Consent is one entry in a person's record: they agreed to be recognised by their face, or took that back.
type Consent struct {
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Date is when they said so.
	Date Date   `json:"date"`
	How  string `json:"how,omitempty"`
	// Text is the id of the one that they agreed to.
	Text     string `json:"text,omitempty"`
	Until    Date   `json:"until,omitempty"`
	Guardian string `json:"guardian,omitempty"`
	// By is who made the entry, and Recorded when.
	By       string    `json:"by,omitempty"`
	Recorded time.Time `json:"recorded,omitzero"`
}

// ConsentEdit adds an entry. An empty Date is today, and an empty Text the site's current one.
type ConsentEdit struct {
	Withdrawn bool   `json:"withdrawn,omitempty"`
	Date      string `json:"date,omitempty"`
	How       string `json:"how,omitempty"`
	Text      string `json:"text,omitempty"`
	Until     string `json:"until,omitempty"`
	Guardian  string `json:"guardian,omitempty"`
	By        string `json:"-"`
	// Copied marks a row of a sheet, which may be older than the record, and so adds nothing that is there already.
	Copied bool `json:"-"`
}

// String names no guardian, as the journal of changes outlives the person.
func (e ConsentEdit) String() string {
	if e.Withdrawn {
		return "consent withdrawn"
	}
	return "consent given until " + cmp.Or(e.Until, "any time")
}

// ConsentState is what a person's latest entry comes to.
type ConsentState string

// The states.
const (
	ConsentNone      ConsentState = "none"
	ConsentGiven     ConsentState = "given"
	ConsentEnding    ConsentState = "ending"
	ConsentExpired   ConsentState = "expired"
	ConsentWithdrawn ConsentState = "withdrawn"
)

// ConsentStates lists them all.
var ConsentStates = []ConsentState{ConsentNone, ConsentGiven, ConsentEnding, ConsentExpired, ConsentWithdrawn}

// Ended reports whether there was a consent, and is none now.
func (s ConsentState) Ended() bool { return s == ConsentExpired || s == ConsentWithdrawn }

// LatestConsent is the entry that counts, of a record. It is empty if there is none.
func LatestConsent(record []Consent) (latest Consent) {
	if len(record) > 0 {
		latest = record[len(record)-1]
	}
	return latest
}

// state goes by the clock whether or not that is trusted, since it destroys nothing.
func (c Consent) state(local time.Time) ConsentState {
	switch {
	case c.Withdrawn:
		return ConsentWithdrawn
	case c.Date == "":
		return ConsentNone
	case c.Until == "" || c.Until.compare(local.AddDate(0, 0, EndingDays)) > 0:
		return ConsentGiven
	case c.Until.compare(local) < 0:
		return ConsentExpired
	}
	return ConsentEnding
}

// ConsentWithdrawn reports whether the person's last word was no.
func (p Permit) ConsentWithdrawn() bool { return LatestConsent(p.Consents).Withdrawn }

// WithdrawConsent carries over a withdrawal whose own entry is not at hand. It
// reads no clock, so that every door makes the same permit of it.
func (p Permit) WithdrawConsent() Permit {
	if p.ConsentWithdrawn() {
		return p
	}
	return p.withConsent(Consent{Withdrawn: true})
}

func (p Permit) withConsent(c Consent) Permit {
	p.Consents = append(slices.Clone(p.Consents[max(0, len(p.Consents)+1-maxConsents):]), c)
	return p
}

// consented returns p with the entry that e makes, if that is news.
func (b *Book) consented(p Permit, e ConsentEdit, now time.Time) (Permit, error) {
	c, err := b.entry(e, now.In(b.Zone))
	if err != nil {
		return p, err
	}
	repeats := func(old Consent) bool {
		if old.By, old.Recorded = c.By, c.Recorded; e.Copied && e.Text == "" {
			old.Text = c.Text
		}
		return old == c
	}
	switch latest := LatestConsent(p.Consents); {
	case repeats(latest), c.Withdrawn && latest.Withdrawn, e.Copied && slices.ContainsFunc(p.Consents, repeats):
		return p, nil
	case !c.Withdrawn && latest.Withdrawn && (e.Date != "" && c.Date < latest.Date || e.Copied && c.Date.day() == latest.Date.day()):
		return p, refusal.Conflict.Errorf("they withdrew their consent on %s, and one of %s does not undo that; record a later one", latest.Date, c.Date)
	case e.Copied && e.Date != "" && c.Date.day() < latest.Date.day():
		return p, refusal.Conflict.Errorf("their record has an entry of %s, and this one of %s is older; empty its cells, or record it by hand", latest.Date, c.Date)
	}
	return p.withConsent(c), nil
}

func (d Date) day() Date { return d[:min(len(d), len(time.DateOnly))] }

func (b *Book) entry(e ConsentEdit, local time.Time) (c Consent, err error) {
	c = Consent{Withdrawn: e.Withdrawn, How: strings.ToLower(strings.TrimSpace(e.How)), By: e.By, Recorded: local.UTC().Truncate(time.Second)}
	var errs [4]error
	c.Date, errs[0] = ParseDate(cmp.Or(strings.TrimSpace(e.Date), local.Format(time.DateOnly)))
	c.Until, errs[1] = ParseDate(e.Until)
	if strings.TrimSpace(e.Guardian) != "" {
		c.Guardian, errs[2] = gallery.CleanName(e.Guardian)
	}
	if !c.Withdrawn {
		c.Text, errs[3] = b.site.textID(e.Text)
	}
	switch c.Date, c.Until = c.Date.asStart(), c.Until.asEnd(); {
	case cmp.Or(errs[:]...) != nil:
		return c, cmp.Or(errs[:]...)
	case !slices.Contains(Ways, c.How) && (!c.Withdrawn || c.How != ""):
		return c, refusal.Invalid.Errorf("say how the consent was given: %s", strings.Join(Ways, ", "))
	case c.Withdrawn && (c.Until != "" || e.Text != ""):
		return c, refusal.Invalid.Errorf("a withdrawal has neither an end nor a text")
	case b.trusted() && c.Date.compare(local) > 0:
		return c, refusal.Invalid.Errorf("the consent's date (%s) has not come yet; record it once they have said so", c.Date)
	case c.Until != "" && c.Until.day() < c.Date.day():
		return c, refusal.Invalid.Errorf("the consent would end (%s) before it was given (%s)", c.Until, c.Date)
	}
	return c, nil
}

// CheckConsent finds a mistake in an entry before anybody is enrolled with it.
func (b *Book) CheckConsent(e ConsentEdit) error {
	b.mu.RLock()
	defer b.mu.RUnlock()
	_, err := b.entry(e, time.Now().In(b.Zone))
	return err
}

// String tells an entry in words.
func (c Consent) String() string {
	parts := []string{"given"}
	if c.Withdrawn {
		parts[0] = "withdrawn"
	}
	for _, part := range [][2]string{{"on ", string(c.Date)}, {"", c.How}, {"until ", string(c.Until)}, {"through the guardian ", c.Guardian}, {"to the text ", c.Text}, {"recorded by ", c.By}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Replace(strings.Join(parts, ", "), ", on ", " on ", 1)
}
