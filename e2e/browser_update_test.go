//go:build browser

package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
	"lintel/testkit/browser"
)

func TestBrowserFollowsAnUpdateThroughItsRestarts(t *testing.T) {
	in, address := install(t), testkit.FreeAddress(t)
	// One that ended at once would be gone before the page had noticed.
	hanging := in.path("hanging")
	require.NoError(t, os.WriteFile(hanging, []byte("#!/bin/sh\n[ \"$1\" = serve ] && exec sleep 60\n"), 0o755))
	good, dead := in.bundle(goodVersion, in.build(goodVersion), program+"-capture"), in.bundle(deadVersion, hanging, deadProgram)
	allow := func(seconds int) {
		in.allow(seconds, "")
		in.listenAt(address)
	}
	allow(4)
	in.boot()
	u := signIn(in.site, browser.New(t), phone)
	u.excused = []string{"net::ERR_", "400 (Bad Request)"}
	u.press("System")
	u.press("Update")
	u.sees(in.packaged)
	u.look("update")

	u.upload(in.path("update.pub"))
	u.press("Install the update")
	u.sees("not a Lintel bundle")

	u.upload(dead)
	u.look("update-ask")
	u.press("Install the update")
	u.sees("Lintel is restarting")
	u.look("update-restarting")
	u.sees(deadVersion + " failed its trial, and Lintel went back")
	u.look("update-went-back")
	require.Equal(t, in.packaged, in.commandVersion())

	allow(60)
	in.shell("ln %q feed", good)
	u.press("Check now")
	u.sees(goodVersion)
	u.look("update-offered")
	browser.Eval[bool](u.Page, "window.oldConsole = true")
	u.press("Install")
	u.press("Install the update")
	u.Until("!window.oldConsole")
	u.sees(goodVersion + " is installed")
	u.look("update-installed")
	in.runs(goodVersion)
}
