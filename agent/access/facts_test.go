package access

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func somePermit(t *rapid.T) (p Permit) {
	words := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "hall/front", "d"}), rapid.ID)
	date := rapid.SampledFrom([]Date{"", "2027-01-31", "2027-01-31 17:00", "2028-06-01"})
	p.Groups, p.Doors = append(p.Groups, words.Draw(t, "groups")...), append(p.Doors, words.Draw(t, "doors")...)
	p.Cards = append(p.Cards, rapid.SliceOfDistinct(rapid.SampledFrom([]Card{{Value: 1}, {Value: 1 << 30}, {Bits: 37, Value: 5}}), rapid.ID).Draw(t, "cards")...)
	p.From, p.Until, p.Suspended = date.Draw(t, "from"), date.Draw(t, "until"), rapid.Bool().Draw(t, "suspended")
	p.Lost = p.Suspended && rapid.Bool().Draw(t, "lost")
	p.PIN = rapid.SampledFrom([]PIN{{}, {Hash: []byte("x"), Alone: 6}}).Draw(t, "pin")
	for range rapid.IntRange(0, 2).Draw(t, "consents") {
		c := Consent{Date: "2027-01-01", Until: date.Draw(t, "end")}
		if rapid.Bool().Draw(t, "withdrawn") {
			c = Consent{Withdrawn: true}
		}
		p.Consents = append(p.Consents, c)
	}
	return p
}

func factsOf(t require.TestingT, p Permit, last Facts) Facts {
	f := Facts{}
	require.NoError(t, f.AddPermit(encode(p), last))
	return f
}

// merged is what the fleet makes of two edits of base.
func merged(base, a, b Facts) Facts {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for key := range all {
		switch x, y := a[key], b[key]; {
		case bytes.Equal(y, base[key]):
			all[key] = x
		case bytes.Equal(x, base[key]):
			all[key] = y
		case bytes.Compare(x, y) < 0:
			all[key] = x
		default:
			all[key] = y
		}
	}
	maps.DeleteFunc(all, func(_ string, value []byte) bool { return value == nil })
	return all
}

func TestPermitsTravelAsFactsAndMergeToTheStricter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, a, b := somePermit(t), somePermit(t), somePermit(t)
		base := factsOf(t, old, nil)
		ofA, ofB := factsOf(t, a, base), factsOf(t, b, base)
		require.Equal(t, a, ofA.Permit())

		both := merged(base, ofA, ofB)
		p := both.Permit()
		require.Equal(t, both, factsOf(t, p, both), "what is received must not pass for an edit")
		for _, edit := range []Permit{a, b} {
			require.False(t, edit.Suspended && !old.Suspended && !p.Suspended)
			require.False(t, edit.ConsentWithdrawn() && !old.ConsentWithdrawn() && !p.ConsentWithdrawn())
			require.Equal(t, p.Cards, without(p.Cards, without(old.Cards, edit.Cards...)...), "a card that was taken")
			require.Equal(t, p.Doors, without(p.Doors, without(old.Doors, edit.Doors...)...), "a door that was taken")
			for _, day := range []string{"2027-01-31 09:00", "2027-01-31 18:00", "2028-01-01 09:00", "2030-01-01 09:00"} {
				now, _ := time.Parse(minuteLayout, day)
				early, late := func(d Date) bool { return d != "" && d.compare(now) > 0 }, func(d Date) bool { return d != "" && d.compare(now) < 0 }
				require.False(t, edit.From != old.From && early(edit.From) && !early(p.From), day)
				require.False(t, edit.Until != old.Until && late(edit.Until) && !late(p.Until), day)
			}
		}
	})
}

func TestThePolicyTravelsAsFacts(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "mon-fri 08:00-18:00")
	s.rule("guards", "always")
	_, err := s.SetHoliday(Holiday{Name: "New Year", From: "2027-01-01"})
	require.NoError(t, err)
	require.NoError(t, s.ReadyForSite("hall"))
	facts, err := PolicyFacts(encode(s.site), nil)
	require.NoError(t, err)

	other := newSite(t)
	stored := other.Replica().SetPolicy(facts)
	require.Equal(t, s.site, other.site)
	again, err := PolicyFacts(stored, facts)
	require.NoError(t, err)
	require.Equal(t, facts, again)
}

func TestARuleThatOutlivesItsGroupGivesNothing(t *testing.T) {
	s := newSite(t)
	s.rule("staff", "always")
	ada := s.add("Ada", groups("staff"))
	facts, err := PolicyFacts(encode(s.site), nil)
	require.NoError(t, err)
	delete(facts, "group/"+s.Policy().Groups[0].ID)
	s.Replica().SetPolicy(facts)
	require.Equal(t, string(NoRule), s.verdict(ada, "now"))
}

func TestInASiteADoorIsKnownByItsDevice(t *testing.T) {
	s := newSite(t)
	before := s.add("Before", Edit{Lists: frontDoor})
	s.SetMembership("hall", Doors{"lobby/front", "lobby/bikes"})
	require.Equal(t, string(NoRule), s.verdict(before, "now"), "a name without a device")
	require.Equal(t, string(NoRule), s.verdict(s.add("Ada", Edit{Lists: Lists{Doors: []string{"lobby/front"}}}), "now"))
	require.Equal(t, PersonalRule, s.verdict(s.add("Bob", Edit{Lists: Lists{Doors: []string{"Hall/Front"}}}), "now"))

	found, err := s.Doors().Find("bikes")
	require.NoError(t, err)
	require.Equal(t, "lobby/bikes", found)
	_, err = s.Doors().Find("front")
	require.ErrorContains(t, err, "say which: hall/front, lobby/front")
}

// Whatever a manager sends makes a permit and a policy that can be stored and read again.
func FuzzFacts(f *testing.F) {
	for _, key := range []string{"card/12:34", "pin", "consent", "from", "rule/r", "rule_door/r/a/b", "holiday/h"} {
		f.Add(key, []byte("\x00\x00\x00\x01{\"id\":\"r\",\"alone\":99,\"yearly\":true}"))
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		facts := Facts{key: value}
		p := facts.Permit()
		require.NoError(t, json.Unmarshal(encode(p), new(Permit)))
		(&pinIndex{holders: map[string][]string{}}).add("p", p.PIN)
		var site siteRecord
		site.setPolicy(facts)
		holidayOn(time.Now(), site.Holidays)
		require.NoError(t, json.Unmarshal(encode(site), new(siteRecord)))
	})
}
