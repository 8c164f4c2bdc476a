//go:build browser

package e2e

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/firmware/wiegand"
	"lintel/testkit/browser"
	"lintel/testkit/gpiotest"
)

const (
	// markupGroup is markupName without the semicolon, which a group's name may not hold.
	markupGroup = `<u>Staff</u><img src=x>`
	twoDoors    = "time_zone: Europe/Berlin\ndoors: [{name: front, asks: any, remote_unlock: true}, {name: back, asks: any}]\n"
)

func (u *user) permit(name string) access.Standing {
	return run[access.Standing](u.site, "people", "show", name)[0]
}

// fetch returns the JSON at a path of the API.
func fetch[T any](u *user, path string) T {
	return decode[T](u, browser.Eval[string](u.Page, fmt.Sprintf("fetch(%q).then((r) => r.text())", "api/v1/"+path)))[0]
}

func (u *user) policy() api.Policy { return fetch[api.Policy](u, "access") }

func TestBrowserSaysWhoMayEnter(t *testing.T) {
	board, s := gpiotest.New(t), newSite(t)
	s.launch = board.Start
	s.configure("time_zone: Europe/Berlin\ndoors: [{name: front, asks: any, reader: {d0: GPIO5, d1: GPIO6, active: low}}, {name: back, asks: any}]\n")
	s.serve()
	reader := board.Wires("GPIO5", "GPIO6")
	// The site's dates must not move with the browser's zone.
	u := signIn(s, browser.New(t, chromedp.Env("TZ=America/Los_Angeles", "LANG=en_US")), phone)
	u.excused = []string{"400 (Bad Request)"}

	u.press("Doors")
	u.press("Who may enter")
	u.sees("No rules yet")
	u.look("rules-empty")
	u.press("Begin with a group")
	u.enter("Name", markupGroup)
	u.press("Save")
	u.press("Add a rule")
	u.sees("Who and where")
	u.enter("Name", markupName)
	u.choose("Group", "<u>")
	u.press("front")
	u.press("Wed")
	u.press("Add more hours")
	u.press("Save the rule")
	u.sees("Some of the hours have no day")
	u.click(visible(".period:last-child [value=Sat]") + "[0]")
	u.set(visible("[type=time]")+"[2]", "22:00")
	u.set(visible("[type=time]")+"[3]", "02:00")
	u.sees("It ends on the next day")
	u.look("rule")
	u.press("Save the rule")
	u.sees("Mon–Tue, Thu–Fri 08:00–18:00; Sat 22:00–02:00")
	require.Equal(t, "mon-tue,thu-fri 08:00-18:00; sat 22:00-02:00", u.policy().Rules[0].Hours.String())

	u.press("Add a holiday")
	u.enter("Name", markupName)
	u.set(control("First day"), "2027-12-24")
	u.press("Every year")
	u.look("holiday")
	u.press("Save")
	u.sees("Dec 24, 2027 · every year")
	u.look("rules")
	if !fetch[api.Clock](u, "clock").Trusted { // NTP may have confirmed it
		u.sees("rules with hours are denied")
		u.press("Confirm the clock")
		u.look("clock")
		u.press("It is right")
		u.sees("An admin, until the next boot")
	}
	u.sees("Trusted")

	u.press("People")
	u.press("Add a person")
	u.press("No face")
	u.sees("Valid until")
	u.enter("Name", markupName)
	u.enter("Card, if they have one", "no card")
	u.press(markupGroup)
	u.set(control("Valid until"), "2099-12-31")
	u.press("Add the person")
	u.Until(`document.querySelector('form [role=alert]').textContent`)
	u.look("without-face")
	u.enter("Card, if they have one", "212:7041")
	u.press("Add the person")
	u.sees("Until Dec 31, 2099")
	u.sees("back · no access")

	u.press("Check another time")
	for at, verdict := range map[string]string{
		"2030-01-07T08:00": "may enter", "2030-01-09T12:00": "out of hours", "2030-01-13T01:59": "may enter",
		"2030-12-24T12:00": "closed for a holiday", "2100-01-04T12:00": "expired",
	} {
		u.set(control("Time at the site"), at)
		when, err := time.Parse("2006-01-02T15:04", at)
		require.NoError(t, err)
		u.sees(when.Format("On Monday, January 2, 2006"))
		require.Equal(t, []string{"front · " + verdict, "back · no access"}, u.listed(".verdicts strong"))
	}
	u.look("check")

	u.press("Their page")
	u.press("Change their access")
	// Somebody else takes the group away meanwhile, and the open form must not give it back.
	run[any](s, "people", "set", markupName, "--no-group", markupGroup)
	u.press("back")
	u.set(control("Valid until: time of day"), "17:00")
	u.look("permit")
	u.press("Save")
	u.sees("back · may enter")
	held := u.permit(markupName)
	require.Equal(t, []any{[]string{}, []string{"back"}, access.Date("2099-12-31 17:00")}, []any{held.Groups, held.Doors, held.Until})
	run[any](s, "people", "set", markupName, "--group", markupGroup)

	u.press("Doors")
	u.press("Who may enter")
	u.press("Change " + markupName)
	u.choose("When", "At any")
	u.press("Save the rule")
	u.sees("The rule is saved")
	u.press("People")
	u.press(markupName)
	u.sees("front · may enter")
	u.press("Set a PIN")
	u.press("Set the PIN")
	u.sees("It cannot be shown again")
	u.look("pin")
	pin := u.listed(".figure")[0]
	u.press("Close")
	u.sees("Opens alone")
	reader.Type(pin + "#")
	u.seesEvent("Let in: "+markupName, "Rule “"+markupName+"” · by PIN")

	u.press("Suspend")
	u.press("Suspend the person")
	u.sees("front · suspended")
	card, err := wiegand.NewCard(212, 7041).Frame(26)
	require.NoError(t, err)
	reader.Send(card)
	u.seesEvent("Denied: "+markupName, "Suspended · by card")
	u.look("person-access")
	u.press("Resume")
	u.press("End the suspension")
	u.sees("front · may enter")
	u.press("Add a card")
	u.enter("Card", "0013900674")
	u.press("Add the card")
	u.press("Remove the card 212:7041")
	u.press("Remove the card")
	u.Until("!" + control("Remove the card 212:7041") + " && " + control("Remove their PIN"))
	u.press("Set a PIN")
	u.choose("Who picks it", "They")
	u.enter("PIN", "8305")
	u.press("Set the PIN")
	u.Until(`document.querySelector('dialog .warn')`)
	u.press("Close")
	u.sees("With a face")
	u.press("Remove their PIN")
	u.press("Remove the PIN")
	u.Until(control("Set a PIN") + "?.textContent === 'Set'")
	held = u.permit(markupName)
	require.Equal(t, []any{[]string{"212:7042"}, access.PINNone, false}, []any{held.Cards, held.PIN, held.Suspended})

	u.press("System")
	u.press("Changes")
	u.sees("Rule saved: " + markupName)
	u.look("changes-access")
	u.press("Doors")
	u.press("Who may enter")
	u.press("Remove " + markupName)
	u.press("Remove the holiday")
	u.sees("Add the days")
	u.press("Rename " + markupGroup)
	u.enter("Name", "Team")
	u.press("Save")
	u.sees("Team (1 person) · front")
	u.press("Change " + markupName)
	u.sees("Who and where")
	u.press("Remove")
	u.press("Remove the rule")
	u.sees("No rules yet")
	u.press("Remove Team")
	u.press("Remove the group")
	u.sees("Such as Staff")
	require.Equal(t, api.Policy{Doors: []string{"front", "back"}, Groups: []api.Group{}, Rules: []access.Rule{}, Holidays: []access.Holiday{}}, u.policy())
}

// The editor reads hours for itself. Opening a rule and saving it must never change whom it lets in.
func TestBrowserKeepsTheMeaningOfHours(t *testing.T) {
	u := newUser(t, newSite(t), desktop)
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom(strings.Fields(`mon sat sun Tue-thu fri-mon sun-sun weekdays weekends holidays daily always ; ; ,
			08:00-12:00 13:00-18:30 22:00-06:00 12:00-24:00 00:00-24:00 18:00-00:00 00:00-09:00 tuesday hol 9.00-17.00`))
		text := strings.Join(rapid.SliceOfN(word, 1, 6).Draw(t, "words"), " ")
		before, err := access.ParseSchedule(text)
		if err != nil {
			t.Skip("the server keeps no such hours")
		}
		after, err := access.ParseSchedule(browser.Eval[string](u.Page, fmt.Sprintf(
			`import('./access/hours.js').then(({readHours, writeHours}) => ((periods) => periods ? writeHours(periods) : %[1]q)(readHours(%[1]q)))`, text)))
		require.NoError(t, err)
		// Only the texts may differ, and the order and repeats of each day's spans.
		require.Equal(t, spansOf(before), spansOf(after), "%q became %q", before, after)
	})
}

// spansOf lists each day's distinct spans, which a Schedule keeps to itself.
func spansOf(s access.Schedule) map[string]bool {
	found := map[string]bool{}
	for day, spans := range reflect.ValueOf(s).FieldByName("spans").Seq2() {
		for _, span := range spans.Seq2() {
			found[fmt.Sprint(day, span)] = true
		}
	}
	return found
}

func TestBrowserImportsASheetAfterItsDryRun(t *testing.T) {
	s := newSite(t)
	s.configure(twoDoors)
	u := newUser(t, s, desktop)
	u.excused = []string{"400 (Bad Request)"}
	sheet := func(text string) string {
		s.lay("staff.csv", text)
		return s.path("staff.csv")
	}
	u.press("People")
	u.press("Import and export")
	u.sees("Drop a CSV file")
	u.look("import")

	u.drop(sheet("name,doors,until\nAda,front,\nGrace,<u>side</u>,\nAlan,,soon\n"))
	u.sees("Nothing was imported")
	require.Equal(t, []string{"Line 3", "Line 4"}, u.listed(".problems strong"))
	u.look("import-bad")

	// As a German Excel saves it: the page asks for each thing that the file does not tell.
	u.upload(sheet("Name;Groups;Ablauf;Raum\r\nZo\xeb;" + markupGroup + ";01/02/2099;7\r\n<u>Al</u>;;;8\r\n"))
	u.sees("or give the file's encoding under “How to read it”")
	u.choose("Encoding", "Western")
	u.sees(`"Ablauf" "Raum"; say what each holds under “How to read it”`)
	u.look("import-columns")
	u.set(visible("[name=meaning]")+"[0]", "until")
	u.set(visible("[name=meaning]")+"[1]", "ignore")
	u.sees("say which under “How to read it”")
	require.NotContains(t, u.listed("main")[0], "--")
	u.choose("Order of dates", "Day")
	u.sees("Nothing has changed yet")
	u.look("import-dry-run")
	require.Empty(t, run[fileResult](s, "people", "list"))
	u.press("Import 2 people")
	u.sees("2 people imported")
	u.look("import-done")
	require.Equal(t, access.Date("2099-02-01"), u.permit("Zoë").Until)
	require.Contains(t, browser.Eval[string](u.Page, "fetch("+control("Export everyone")+".href).then((r) => r.text())"), "Zoë,"+markupGroup)

	var crowd strings.Builder
	crowd.WriteString("name,groups,cards\n")
	for i := range 100_000 {
		fmt.Fprintf(&crowd, "Person %06d,Team %d,%d\n", i, i%40, 1000+i)
	}
	timed := func(what string, step func()) {
		began := time.Now()
		step()
		t.Logf("among 100,000 people, %s: %v", what, time.Since(began).Round(time.Millisecond))
	}
	timed("the dry run", func() { u.upload(sheet(crowd.String())); u.sees("And 99,800 more") })
	timed("the import", func() { u.press("Import 100,000 people"); u.sees("100,000 people imported") })
	timed("the list", func() { u.press("See the people"); u.sees("of 100,002 people") })
	u.look("people-many")
	timed("a search", func() { u.enter("Search by name", "099999"); u.sees("1 person") })
	timed("a person", func() { u.press("Person 099999"); u.sees("Team 39") })
	timed("their access", func() { u.press("Change their access"); u.sees("Team 20") })
	u.look("permit-many")
	u.press("Cancel")
	u.press("Doors")
	timed("the groups", func() { u.press("Who may enter"); u.sees("2,500 people") })
}

func TestBrowserOffersEachRoleOnlyItsPartOfTheDoors(t *testing.T) {
	s := newSite(t)
	s.configure(twoDoors)
	run[any](s, "access", "group", "add", "Staff")
	run[any](s, "access", "rule", "add", "Office", "--group", "Staff", "--door", "front", "--hours", "monday 9:00-17:00")
	run[any](s, "people", "add", "Ada", "--card", "212:7041")
	u := newUser(t, s, desktop)
	run[any](s, "door", "lockdown", "back")
	u.press("Doors")
	u.press("Who may enter")
	u.press("Change Office")
	u.Until(control("Hours") + "?.value === 'monday 9:00-17:00'")

	for _, role := range []string{"operator", "viewer"} {
		require.Equal(t, 201, browser.Eval[int](u.Page, fmt.Sprintf(`fetch('api/v1/accounts', {method: 'POST', headers: {'Content-Type': 'application/json'},
			body: JSON.stringify({name: %[1]q, role: %[1]q, password: %q})}).then((r) => r.status)`, role, adminPassword)))
	}
	u.excused = []string{"401 (Unauthorized)"}
	signedIn := "admin"
	for _, role := range []string{"operator", "viewer"} {
		u.signOut(signedIn)
		u.enter("Name", role)
		u.enter("Password", adminPassword)
		u.press("Sign in")
		signedIn = role
		offers := func(toOperator bool, labels ...string) {
			t.Helper()
			for _, label := range labels {
				require.Equal(t, toOperator && role == "operator", u.offered(label), "%s: %s", role, label)
			}
		}
		u.press("Doors")
		u.sees("Asks for")
		offers(true, "Unlock", "Lock down", "Lock down all")
		offers(false, "End lockdown")
		u.press("Who may enter")
		u.sees("monday 9:00-17:00")
		offers(false, "Add a rule", "Change Office", "Add a group", "Remove Staff", "Add a holiday", "Confirm the clock")
		u.press("People")
		u.sees("1 person")
		offers(false, "Import and export")
		u.press("Ada")
		u.sees("Cards and PIN")
		offers(true, "Suspend", "Change their access", "Add a card", "Set a PIN")
		require.Equal(t, role == "operator", strings.Contains(u.listed("main")[0], "212:7041"))
		u.press("Events")
		u.sees("Export CSV")
		offers(false, "Verify the journal")
	}
}
