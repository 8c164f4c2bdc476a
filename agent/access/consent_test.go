package access

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/secret"
)

// consenting runs from midnight UTC on 1 January 2000, at a site that has a text.
func consenting(t *testing.T, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		_, err := s.SetConsentText("I agree.")
		require.NoError(t, err)
		test(t, s)
	})
}

func consent(until string) Edit { return Edit{Consent: &ConsentEdit{How: "written", Until: until}} }

func noLonger() Edit { return Edit{Consent: &ConsentEdit{Withdrawn: true}} }

func TestAConsentEndsWithItsLastDayInTheSitesZone(t *testing.T) {
	consenting(t, func(t *testing.T, s *site) {
		ada := s.add("Ada", Edit{Lists: frontDoor})
		require.Equal(t, ConsentNone, s.edit(ada, Edit{}).Consent)
		require.Equal(t, ConsentGiven, s.edit(ada, consent("2000-02-29")).Consent)
		time.Sleep(time.Until(time.Date(2000, 2, 29, 23, 59, 59, 0, berlin)))
		require.Equal(t, ConsentEnding, s.edit(ada, Edit{}).Consent)
		require.False(t, s.Withholds(ada))
		require.Empty(t, s.ConsentsEnded(time.Now()))

		time.Sleep(time.Second)
		s.restart()
		require.True(t, s.Withholds(ada))
		require.Equal(t, []string{ada}, s.ConsentsEnded(time.Now()))
		require.Equal(t, NoConsent, s.Decide(ada, "front", time.Now()).Reason)

		s.edit(ada, cards("12:3456"))
		explained, err := s.Explain(Question{Person: ada, Door: "front"}, time.Now())
		require.NoError(t, err)
		require.True(t, explained.Granted, "a card is the way in without a face")
		require.Contains(t, explained.Note, "only for their card")

		require.Len(t, s.edit(ada, consent("")).Consents, 2)
		require.False(t, s.Withholds(ada))
		require.Empty(t, s.ConsentsEnded(time.Now()))
	})
}

func TestWithoutARecordAFaceIsWithheldOnlyOnRequest(t *testing.T) {
	consenting(t, func(t *testing.T, s *site) {
		ada := s.add("Ada", Edit{})
		require.False(t, s.Withholds(ada))
		s.RequireConsent(true)
		require.True(t, s.Withholds(ada))
		require.Empty(t, s.ConsentsEnded(time.Now()), "which erases nobody")
	})
}

func TestBadConsentsAreRefused(t *testing.T) {
	require.ErrorContains(t, newSite(t).CheckConsent(ConsentEdit{How: "written"}), "has no text")
	consenting(t, func(t *testing.T, s *site) {
		for want, e := range map[string]ConsentEdit{
			"say how":             {How: "nodded"},
			"before it was given": {How: "spoken", Until: "1999-12-31"},
			"has not come yet":    {How: "spoken", Date: "2000-01-02"},
			"is not a date":       {How: "spoken", Until: "next year"},
			"no text's id":        {How: "spoken", Text: "00000000"},
			"neither an end":      {Withdrawn: true, Until: "2001-01-01"},
		} {
			require.ErrorContains(t, s.CheckConsent(e), want)
		}
	})
}

func TestATextStaysProvable(t *testing.T) {
	consenting(t, func(t *testing.T, s *site) {
		ada := s.add("Ada", consent(""))
		second, err := s.SetConsentText("\ufeffI agree,\r\nfor a year.\r\n\r\n")
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf("%.16x", sha256.Sum256([]byte("I agree,\nfor a year.\n"))), second.ID)
		s.restart()
		hers, err := FindConsentText(s.ConsentTexts(), s.edit(ada, Edit{}).Consents[0].Text)
		require.NoError(t, err)
		require.Equal(t, "I agree.\n", hers.Text)
		require.Equal(t, second.ID, s.edit(ada, consent("")).Consents[1].Text)

		for _, bad := range []string{" \n", "caf\xe9", "%PDF-1.7", "PK\x03\x04", strings.Repeat("a", MaxConsentText+1)} {
			_, err := s.SetConsentText(bad)
			require.Error(t, err)
		}
		_, err = s.SetConsentText("I agree.")
		require.NoError(t, err)
		require.Equal(t, []ConsentText{second, hers}, s.ConsentTexts())
	})
}

func TestAnOldSheetUndoesNeitherAWithdrawalNorARenewal(t *testing.T) {
	consenting(t, func(t *testing.T, s *site) {
		row := func(date string) []Row {
			return []Row{{Name: "Ada", Edit: Edit{Consent: &ConsentEdit{Copied: true, How: "written", Date: date, Until: "2000-06-30"}}}}
		}
		_, err := s.Import(row("1999-07-01"), false)
		require.NoError(t, err)
		ada, _ := s.gallery.Named("Ada")
		_, err = s.SetConsentText("A new text.")
		require.NoError(t, err)
		for _, later := range []Edit{consent("2001-06-30"), noLonger()} {
			want := s.edit(ada.ID, later)
			done, err := s.Import(row("1999-07-01"), false)
			require.NoError(t, err)
			require.Equal(t, 1, done.Unchanged)
			_, err = s.Import(row("1999-06-01"), false)
			require.ErrorContains(t, err, "2000-01-01, and")
			require.Equal(t, want, s.edit(ada.ID, Edit{}))
		}
		for _, date := range []string{"1999-08-01", "2000-01-01"} {
			_, err = s.Import(row(date), false)
			require.ErrorContains(t, err, "they withdrew their consent on 2000-01-01")
		}
		require.Equal(t, ConsentGiven, s.edit(ada.ID, consent("")).Consent, "they may change their mind the same day")
	})
}

func TestAnHeirKeepsCardAndPINEvenAfterAnInterruption(t *testing.T) {
	consenting(t, func(t *testing.T, s *site) {
		name := strings.Repeat("A", 200)
		ada := s.add(name, Edit{Lists: Lists{Doors: []string{"front"}, Cards: []string{"12:3456"}}, Consent: noLonger().Consent})
		pin, err := s.SetPIN(ada, secret.Text{})
		require.NoError(t, err)
		_, err = s.gallery.SetAside(ada, name+" #"+ada)
		require.NoError(t, err)
		s.restart()

		heir, err := s.Succeed(ada)
		require.NoError(t, err)
		for range 2 {
			card, _ := ParseCard("12:3456")
			byCard, _ := s.CardHolder(card)
			byPIN, _ := s.PINHolder("front", secret.New(pin.Drawn), time.Now())
			require.Equal(t, []string{heir, heir}, []string{byCard, byPIN})
			require.Equal(t, name, s.edit(heir, Edit{}).Person.Name)
			require.True(t, s.Decide(heir, "front", time.Now()).Granted)
			require.Contains(t, s.ConsentsEnded(time.Now()), ada, "the old id stays due")
			s.restart()
		}
		again, err := s.Succeed(ada)
		require.NoError(t, err)
		require.Empty(t, again)
	})
}

func TestTheIndexOfEndedConsentsAgreesWithThePermits(t *testing.T) {
	s := newSite(t)
	start := time.Date(2027, 3, 26, 0, 0, 0, 0, berlin) // the clocks go forward on the 28th
	rapid.Check(t, func(t *rapid.T) {
		moment := func(label string) time.Time {
			return start.Add(time.Duration(rapid.IntRange(0, 200).Draw(t, label)) * 30 * time.Minute)
		}
		c := Consent{Date: "2027-01-01", Withdrawn: rapid.Bool().Draw(t, "withdrawn")}
		if !c.Withdrawn {
			c.Until = Date(moment("until").Format(rapid.SampledFrom([]string{"", time.DateOnly, minuteLayout}).Draw(t, "layout")))
		}
		s.consentEnds.set("ada", Permit{}.withConsent(c))
		now := moment("now")
		require.Equal(t, c.state(now).Ended(), len(s.ConsentsEnded(now.UTC())) == 1)
	})
}

func FuzzConsentText(f *testing.F) {
	f.Add("\ufeffI agree.\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := newConsentText(text); err == nil && len(first.Text) <= MaxConsentText {
			second, err := newConsentText(first.Text)
			require.NoError(t, err)
			require.Equal(t, first.ID, second.ID, "a text that is printed and set again is the same one")
		}
	})
}
