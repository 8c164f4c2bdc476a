package access

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/refusal"
	"lintel/firmware/wiegand"
	"lintel/secret"
)

func TestEachDecisionNamesItsRuleOrReason(t *testing.T) {
	s := newSite(t)
	s.rule("office", "mon-fri 08:00-18:00")
	s.rule("guards", "always")
	_, err := s.SetHoliday(Holiday{Name: "Epiphany", From: "2027-01-06"})
	require.NoError(t, err)
	enrolled, err := s.gallery.Add("only enrolled")
	require.NoError(t, err)
	clerk, guard, owner := s.add("clerk", groups("Office")), s.add("guard", groups("office", "guards")), s.add("owner", Edit{Lists: frontDoor})
	guest := s.add("guest", Edit{Lists: frontDoor, From: new("2027-01-05"), Until: new("2027-01-07")})
	visitor := s.add("visitor", Edit{Lists: frontDoor, From: new("2027-01-04 09:00"), Until: new("2027-10-31 02:30")})
	barred := s.add("barred", Edit{Lists: frontDoor, Suspended: new(true)})

	for range 2 {
		for _, c := range []struct{ person, when, trusted, untrusted string }{
			{clerk, "mon 08:00", "office", "clock_untrusted"},
			{clerk, "mon 18:00", "out_of_hours", "clock_untrusted"},
			{clerk, "wed 12:00", "holiday", "clock_untrusted"},
			{guard, "wed 03:00", "guards", "guards"},
			{owner, "wed 03:00", "personal", "personal"},
			{guest, "mon 23:59", "not_yet_valid", "clock_untrusted"},
			{guest, "tue 00:00", "personal", "clock_untrusted"},
			{guest, "thu 23:59", "personal", "clock_untrusted"},
			{guest, "fri 00:00", "expired", "clock_untrusted"},
			{visitor, "mon 08:59", "not_yet_valid", "clock_untrusted"},
			{visitor, "mon 09:00", "personal", "clock_untrusted"},
			{visitor, "2027-10-31 03:00", "expired", "clock_untrusted"},
			{barred, "mon 12:00", "suspended", "suspended"},
			{enrolled.ID, "mon 12:00", "no_rule", "no_rule"},
			{"", "mon 12:00", "unknown_person", "unknown_person"},
		} {
			s.untrusted = false
			require.Equal(t, c.trusted, s.verdict(c.person, c.when), c)
			s.untrusted = true
			require.Equal(t, c.untrusted, s.verdict(c.person, c.when), c)
		}
		require.Equal(t, NoRule, s.Decide(guard, "lab", at(t, "")).Reason)
		s.restart()
	}
}

func TestAnExpiredPermitStaysSoWhenTheClocksGoBack(t *testing.T) {
	s := newSite(t)
	visitor, start := s.add("visitor", Edit{Lists: frontDoor, Until: new("2027-10-31 02:30")}), at(t, "2027-10-31 01:00")
	var granted []bool
	for m := range 240 {
		granted = append(granted, s.Decide(visitor, "front", start.Add(time.Duration(m)*time.Minute)).Granted)
	}
	require.Equal(t, []bool{true, false}, slices.Compact(granted))
}

func TestTheClockMattersOnlyToDatesAndHours(t *testing.T) {
	s := newSite(t)
	s.rule("guards", "always")
	ada := s.add("Ada", groups("guards"))
	s.SetDoors(Doors{"front"}, Schedule{}, schedule(t, "always"))
	require.False(t, s.NeedsClock())
	s.edit(ada, Edit{Until: new("2030-01-01")})
	require.True(t, s.NeedsClock())
	s.edit(ada, Edit{Until: new("")})
	require.False(t, s.NeedsClock())
	s.SetDoors(Doors{"front"}, schedule(t, "mon"))
	require.True(t, s.NeedsClock())

	require.True(t, s.Within(schedule(t, "mon"), at(t, "mon 00:30")))
	s.untrusted = true
	require.False(t, s.Within(schedule(t, "mon"), at(t, "mon 00:30")))
}

func TestExplain(t *testing.T) {
	s := newSite(t)
	s.rule("office", "mon-fri 08:00-18:00")
	_, err := s.SetHoliday(Holiday{Name: "Epiphany", From: "2020-01-06", Yearly: true})
	require.NoError(t, err)
	ada := s.add("Ada", groups("office"))
	explain := func(when string) Explanation {
		e, err := s.Explain(Question{ada, "Front", when}, at(t, ""))
		require.NoError(t, err)
		return e
	}
	require.Equal(t, `it is out of hours: the rule "office" gives the group "office" the hours mon-fri 08:00-18:00`, explain("sat 09:00").Why)
	require.Contains(t, explain("wed 09:00").Why, `the holiday "Epiphany"`)
	require.Empty(t, explain("tue 09:00").Note)
	s.untrusted = true
	require.Equal(t, ClockUntrusted, explain("").Reason)
	require.Equal(t, "office", explain("tue 09:00").Rule)
	require.Contains(t, explain("tue 09:00").Note, "clock")
}

func TestAGroupOfTheSameNameInheritsNobody(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "always")
	ada := s.add("Ada", groups("staff"))
	_, err := s.SetGroup(Group{ID: "staff", Name: "Crew"})
	require.NoError(t, err)
	require.Equal(t, "staff", s.verdict(ada, ""))
	_, err = s.RemoveGroup("crew")
	require.NoError(t, err)
	require.Empty(t, s.Policy().Rules)
	s.rule("Crew", "always")
	require.Equal(t, "no_rule", s.verdict(ada, ""))
	require.Empty(t, s.edit(ada, Edit{}).Groups)
}

func TestMembersFollowEachChange(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "always")
	staff := s.Policy().Groups[0].ID
	ada, bob := s.add("Ada", groups("staff")), s.add("Bob", groups("staff"))
	s.edit(ada, cards("12:3456"))
	require.Equal(t, 2, s.Members()[staff])
	s.edit(ada, Edit{Remove: Lists{Groups: []string{"staff"}}})
	require.Equal(t, 1, s.Members()[staff])
	s.Forget(bob)
	require.Zero(t, s.Members()[staff])
}

func TestRefusalsChangeNothing(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "always")
	ada, bob := s.add("Ada", cards("12:3456")), s.add("Bob", Edit{})
	policy, everyone := s.Policy(), slices.Collect(s.Everyone())
	edit := func(e Edit) error { e.Person, e.Suspended = bob, new(true); return failure(s.Edit(e)) }
	always, front := schedule(t, "always"), []string{"front"}
	for want, err := range map[string]error{
		`"Ada" holds that card`:   edit(cards("789888")),
		"facility:number":         edit(cards("12-3456")),
		"all zeros":               edit(cards("0")),
		`no group "stuff"`:        edit(groups("stuff")),
		"has front, lab":          edit(Edit{Lists: Lists{Doors: []string{"back"}}}),
		"does not have that card": edit(Edit{Remove: Lists{Cards: []string{"12:3456"}}}),
		"not a date":              edit(Edit{Until: new("2027-02-30")}),
		"permit would end":        edit(Edit{From: new("2027-02-02"), Until: new("2027-02-01 23:00")}),
		"no such person":          failure(s.Edit(Edit{Person: ada + "x"})),
		"already enrolled":        failure(s.Add(" Ada ", Edit{})),
		`a group "STAFF" already`: failure(s.SetGroup(Group{Name: "STAFF"})),
		"no comma":                failure(s.SetGroup(Group{Name: "a, b"})),
		"needs hours":             failure(s.SetRule(Rule{Name: "r", Group: "staff", Doors: front})),
		"needs a door":            failure(s.SetRule(Rule{Name: "r", Group: "staff", Hours: always})),
		"of their own":            failure(s.SetRule(Rule{Name: "Personal", Group: "staff", Doors: front, Hours: always})),
		`no rule "r"`:             failure(s.SetRule(Rule{ID: "r", Name: "r", Group: "staff", Doors: front, Hours: always})),
		"whole days":              failure(s.SetHoliday(Holiday{Name: "h"})),
		"less than a year":        failure(s.SetHoliday(Holiday{Name: "h", From: "2027-01-01", Until: "2028-01-01", Yearly: true})),
	} {
		require.ErrorContains(t, err, want)
		require.NotEqual(t, refusal.Failed, refusal.KindOf(err), want)
	}
	require.NoError(t, s.people.Close())
	require.ErrorContains(t, edit(Edit{}), "nothing was changed")
	require.Equal(t, policy, s.Policy())
	require.Equal(t, everyone, slices.Collect(s.Everyone()))
}

func failure[T any](_ T, err error) error { return err }

func TestCardsAsInstallersWriteThem(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", cards("212:7041", "212,07041", "0013900673", "0xD41B81", "raw:26:3A83702", "RAW:37:0x1234567AB"))
	require.Equal(t, []string{"212:7041", "raw:37:1234567AB"}, s.edit(ada, Edit{}).Cards)
	first, _ := s.CardOf(ada)
	short, _ := first.Frame(wiegand.Bits26)
	long, _ := first.Frame(wiegand.Bits34)
	for frame, want := range map[wiegand.Frame]string{short: ada, long: ada, {Value: 0x1234567AB, Len: 37}: ada, {Value: 0x1234567AB, Len: 36}: "", {Value: 0xD41B81, Len: 24}: ""} {
		card, err := ReadCard(frame)
		require.NoError(t, err)
		holder, _ := s.CardHolder(card)
		require.Equal(t, want, holder)
	}

	var log bytes.Buffer
	slog.New(slog.NewJSONHandler(&log, nil)).Info(fmt.Sprintf("%v %+v", first, s.permits.of(ada)), "card", first)
	require.NotContains(t, log.String(), "13900673")
}

func TestRemovalErasesAPermitEvenFromAnOlderDatabase(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", Edit{Lists: Lists{Doors: []string{"front"}, Cards: []string{"13900673"}}})
	require.NoError(t, failure(s.SetPIN(ada, secret.New("739204"))))
	path := filepath.Join(s.dir, "people.db")
	older, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, text := range []string{"13900673", "739204", "front"} {
		require.False(t, bytes.Contains(older, []byte(text)), text)
	}
	gone := func() {
		require.Equal(t, "unknown_person", s.verdict(ada, ""))
		require.Empty(t, s.cards)
		require.Empty(t, s.pins.holders)
	}
	require.NoError(t, failure(s.gallery.Remove(ada)))
	s.Forget(ada)
	gone()
	require.NoError(t, s.people.Close())
	require.NoError(t, os.WriteFile(path, older, 0o600))
	require.NoError(t, s.open())
	gone()
}

func TestDoorsDecideWhileAChangeWaitsForTheDisk(t *testing.T) {
	s := newSite(t)
	ada := s.add("Ada", Edit{Lists: Lists{Doors: []string{"front"}, Cards: []string{"7"}}})
	require.NoError(t, failure(s.SetPIN(ada, secret.New("739204"))))
	s.changing.Lock()
	s.tries.saving.Lock()
	require.NoError(t, s.people.Close())
	require.Equal(t, "personal", s.verdict(ada, ""))
	require.Equal(t, WrongPIN, s.CheckPIN(ada, secret.New("1"), at(t, "")))
	holder, _ := s.PINHolder("front", secret.New("739204"), at(t, ""))
	require.Equal(t, ada, holder)
	holder, _ = s.CardHolder(NumberedCard(7))
	require.Equal(t, ada, holder)
}

func TestAnEditKeepsWhatIsEmptyOnItsWayToTheDaemon(t *testing.T) {
	sent := Edit{Person: "p1", Lists: Lists{Groups: []string{}}, Add: frontDoor, Until: new(""), Suspended: new(false)}
	var wire bytes.Buffer
	var got Edit
	require.NoError(t, gob.NewEncoder(&wire).Encode(sent))
	require.NoError(t, gob.NewDecoder(&wire).Decode(&got))
	require.Equal(t, sent, got)
}

func TestACardHasOneHolderWhateverHappens(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s, model := newSite(t), map[string]string{} // holders' names by card
		defer func() { _ = s.people.Close() }()
		name, card := rapid.SampledFrom([]string{"A", "B", "C"}), rapid.SampledFrom([]string{"1", "2", "3"})
		for range rapid.IntRange(1, 6).Draw(rt, "steps") {
			if rapid.IntRange(0, 4).Draw(rt, "restart") == 0 {
				s.restart()
			}
			var rows []Row
			next, clash := map[string]string{}, false
			names := rapid.SliceOfNDistinct(name, 1, 3, rapid.ID).Draw(rt, "names")
			for c, holder := range model {
				if !slices.Contains(names, holder) {
					next[c] = holder
				}
			}
			for i, n := range names {
				held := rapid.SliceOfNDistinct(card, 0, 2, rapid.ID).Draw(rt, "cards")
				rows = append(rows, Row{Line: i + 2, Name: n, Edit: cards(held...)})
				for _, c := range held {
					clash, next[c] = clash || next[c] != "", n
				}
			}
			if _, err := s.Import(rows, false); clash {
				require.ErrorContains(rt, err, "card")
			} else {
				require.NoError(rt, err)
				model = next
			}
			for n := 1; n <= 3; n++ {
				id, _ := s.CardHolder(NumberedCard(wiegand.Card(n)))
				holder, _ := s.gallery.Name(id)
				require.Equal(rt, model[strconv.Itoa(n)], holder)
			}
		}
	})
}
