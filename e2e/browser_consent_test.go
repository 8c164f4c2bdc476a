//go:build browser

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/testkit/browser"
)

func TestBrowserRecordsAndWithdrawsAConsent(t *testing.T) {
	s := newSite(t)
	s.serve()
	u := signIn(s, browser.New(t), desktop)
	u.press("People")
	u.press("Consent")
	u.press("Set the text")
	u.enter("Text", markupName+"\nI agree.")
	u.look("consent-text")
	u.press("Save")
	u.sees("The current text")

	u.press("People")
	u.press("Add a person")
	u.enter("Name", "Ada")
	u.choose("Consent given", "In writing")
	u.set(control("Last day of consent"), "2199-12-31")
	u.enter("Guardian, if any", markupName)
	u.look("consent-at-enrolment")
	u.upload(s.glob("clip_people/A/*")[0])
	u.sees("They now have a record of written consent")
	given := u.permit("Ada").Consents[0]
	require.Equal(t, []string{"2199-12-31", markupName}, []string{string(given.Until), given.Guardian})
	run[object](s, "people", "set", "Ada", "--card", "12:3456")

	u.press("People")
	u.sees("1 person")
	u.look("consent-people")
	u.press("Consent")
	u.press("Given (1)")
	u.press("Ada")
	u.press("Read the text")
	u.sees("I agree.")
	u.look("consent-agreed")
	u.press("Close")
	u.press("Withdraw")
	u.press("Withdraw the consent")
	u.sees("To be erased within 7 days of running")
	u.look("consent-withdrawn")
	require.True(t, u.offered("Export their data"))
	u.press("Renew")
	u.choose("Consent given", "Electronically")
	u.press("Save")
	u.press("Withdraw")
	u.press("Withdraw the consent")
	u.sees("Not recognised.")

	u.press("People")
	u.press("Consent")
	u.sees("Their consent has ended")
	u.look("consents")
	u.press("Ada")
	u.press("Erase now")
	u.press("Erase the face")
	u.sees("None, so no camera recognises them")
	kept := u.permit("Ada")
	require.Equal(t, access.ConsentWithdrawn, kept.Consent)
	require.Len(t, kept.Consents, 4)
}
