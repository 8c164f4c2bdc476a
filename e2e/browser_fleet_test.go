//go:build browser

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/testkit/browser"
	"lintel/testkit/mqtttest"
)

func TestBrowserManagesASite(t *testing.T) {
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office, gate := newDevice(t, "office", broker.URL(), shadowDoor).up(), newDevice(t, "<u>gate", broker.URL(), shadowDoor).up()
	office.do("people", "add", "Ada")
	u := signIn(office.site, browser.New(t), desktop)
	u.press("Site")
	u.sees("stands alone")
	u.look("site-alone")
	u.press("Found a site")
	u.press("Found the site")
	u.sees("Manager and founder")
	office.eventually("it is connected", func() bool { return office.fleet().Connected })

	u.press("Invite a device")
	u.sees("It works once")
	u.look("site-invite")
	gate.do("fleet", "join", browser.Eval[string](u.Page, "document.querySelector('dialog input').value"))
	u.press("Close")
	office.awaitStep(gate)
	u.sees("Plain door · doors: front")

	atGate := signIn(gate.site, browser.New(t), desktop)
	atGate.press("People")
	atGate.sees("This is a plain door")
	require.False(t, atGate.offered("Add a person"))
	atGate.click(`document.querySelector('a[href^="#/people/"]')`)
	atGate.sees("Cards and PIN")
	for _, edit := range []string{"Rename", "Remove", "Suspend", "Add a card", "Add photos", "Set a PIN", "Change their access"} {
		require.False(t, atGate.offered(edit), edit)
	}
	require.True(t, atGate.offered("Export their data"))
	atGate.Open("about:blank")

	u.press("Lock down the site")
	u.press("Begin the lockdown")
	u.sees("The whole site is in lockdown")
	gate.eventually("the gate follows", func() bool { return gate.fleet().Lockdown })
	u.press("All events")
	u.sees("<u>gate · front")
	u.sees("office · front")
	u.look("site-events")

	gate.daemon.stop()
	office.do("people", "remove", "Ada")
	u.press("Devices")
	u.sees("Has not confirmed 1 erasure")
	u.look("site-devices")
	u.press("Doors")
	u.sees("The whole site is in lockdown")
	u.look("site-notice")
	u.press("Site")
	u.sees("Has not confirmed 1 erasure")
	u.press("All events")
	u.sees("Events may be missing from <u>gate")
	u.press("Devices")
	u.press("Expel")
	u.press("Expel the device")
	u.sees("Expelled")
	require.Empty(t, office.sees("<u>gate").Name)
}
