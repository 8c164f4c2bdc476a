package dossier

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lintel/agent/access"
)

// letter says in plain words what the other files say to programs.
func (d Dossier) letter(t tally) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	heading := func(title string) { line("\n%s\n%s", title, strings.Repeat("-", len(title))) }
	when := func(t time.Time) string { return t.In(d.Made.Location()).Format("2006-01-02 15:04 MST") }
	list := func(items []string) string { return cmp.Or(strings.Join(items, ", "), "none") }
	p := d.Permit

	line("What Lintel holds on %s", p.Person.Name)
	line("\nLintel recognises faces at doors. This is from the device %q, as of %s.", d.Device, when(d.Made))
	line("You were added on %s, under the id %s.", when(d.Created), p.Person.ID)

	heading("Your consent")
	if len(p.Consents) == 0 {
		line("None is recorded.")
	}
	for _, c := range p.Consents {
		line("%s", c)
	}
	if p.Withheld {
		line("Your face is not being recognised.")
	}

	heading("Your access")
	line("Groups:    %s\nOwn doors: %s\nCards:     %s", list(p.Groups), list(p.Doors), list(p.Cards))
	line("Valid:     from %s, until %s", cmp.Or(p.From, "any time"), cmp.Or(p.Until, "any time"))
	if p.PIN != access.PINNone {
		line("You have a PIN. It is kept in a form that cannot be read back.")
	}
	if p.Suspended {
		line("You are suspended, so no door opens.")
	}

	heading("Your face")
	line("Templates: %d. A template is a row of numbers that is computed from a picture of your face,", len(d.Templates))
	line("and with which faces at the door are compared. The numbers are left out, as they could be misused.")
	line("Pictures that they were computed from: %d, in the folder \"enrolled\".", t.photos)

	heading("When you were seen")
	line("Events: %d, in events.csv, which a spreadsheet opens. Its times are in UTC.", t.events)
	line("Pictures taken of you then: %d, in the folder \"seen\", each named by the id of its event.", t.crops)
	if t.incomplete {
		line("Some events could not be read, so yours may be among those missing.")
	}
	if d.LastSeen != "" {
		line("Your last visit is noted as %s.", d.LastSeen)
	}
	line("Any other device at this site keeps events of its own, and so may programs that were told of them.")

	heading("Changes to your record")
	for _, c := range d.Changes {
		line("%s  %s, by %s%s", when(c.Time), c.Action, c.By, strings.TrimSuffix(": "+c.Detail, ": "))
	}

	for _, agreed := range d.Texts {
		heading("The text " + agreed.ID)
		text.WriteString(agreed.Text)
	}
	line("\nperson.json and events.jsonl hold the same, for programs to read.")
	return text.String()
}
