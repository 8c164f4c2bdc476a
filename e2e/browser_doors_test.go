//go:build browser

package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"lintel/agent/door"
	"lintel/testkit"
	"lintel/testkit/browser"
	"lintel/testkit/gpiotest"
	"lintel/testkit/rtspcam"
)

// pressAt presses one of a door's buttons.
func (u *user) pressAt(name, label string) {
	u.Helper()
	u.click(fmt.Sprintf("%s.find((e) => e.textContent === %q)", visible(fmt.Sprintf(".door-card[aria-label=%s] button", name)), label))
}

func (u *user) seesAt(name, text string) {
	u.Helper()
	u.Until(fmt.Sprintf("document.querySelector('.door-card[aria-label=%s]')?.innerText.includes(%q)", name, text))
}

func (u *user) seesEvent(title, cause string) {
	u.Helper()
	u.Until(fmt.Sprintf(`%s.some((e) => e.querySelector('strong').textContent === %q && e.innerText.includes(%q))`, visible(".feed li"), title, cause))
}

func (u *user) lockdowns() (on []bool) {
	for _, d := range run[door.Status](u.site, "door", "list") {
		on = append(on, d.State.Lockdown)
	}
	return on
}

func TestBrowserWorksTheDoors(t *testing.T) {
	board, s := gpiotest.New(t), newSite(t)
	s.launch = board.Start
	lock, contact := board.Line("GPIO17"), board.Line("GPIO27")
	contact.Drive(false)
	address := testkit.FreeAddress(t)
	s.listenAt(address)
	daemon := s.serve()
	u := signIn(s, browser.New(t), phone)
	u.press("Doors")
	u.sees("No door yet")
	u.look("doors-empty")

	// The example that the page gives must be one that works.
	s.configure(fmt.Sprintf("cameras: [{name: porch, url: %q}, {name: yard, url: %q}]\n%s\n", rtspcam.New(t, rtspcam.Options{}).URL(), rtspcam.New(t, rtspcam.Options{}).URL(), u.listed("pre")[0]) +
		"    remote_unlock: true\n    unlock_seconds: 100\n    contact: {line: GPIO27, active: high}\n" +
		"  - {name: back, asks: any, lock: {line: NOWHERE, active: high}}\n  - {name: trial, camera: yard, asks: face, shadow: true}\n")
	s.listenAt(address)
	u.excused = []string{"net::ERR_", "/cameras/"}
	require.NoError(t, daemon.Process.Signal(syscall.SIGHUP))
	u.seesAt("front", "Locked · door closed")
	u.seesAt("front", "A face and a PIN")
	u.seesAt("back", "NOWHERE")
	u.seesAt("trial", "Shadow mode")
	u.seesAt("trial", "video")
	require.Equal(t, []string{"Unlock", "Lock down", "Lock down", "Lock down"}, u.listed(".door-card button"))
	u.look("doors")

	u.pressAt("front", "Unlock")
	u.press("Cancel")
	require.False(t, lock.High())
	u.pressAt("front", "Unlock")
	u.press("Unlock the door")
	u.seesAt("front", "Unlocked")
	s.eventually("the lock is open", lock.High)
	u.seesEvent("Remote unlock: admin", "front")
	u.Until(`document.activeElement.textContent === 'Lock'`)
	u.Do(chromedp.KeyEvent(kb.Enter))
	u.seesEvent("Locked", "On request")
	s.eventually("the lock is shut", func() bool { return !lock.High() })

	u.pressAt("back", "Lock down")
	u.look("lockdown-ask")
	u.press("Begin the lockdown")
	u.seesAt("back", "Lockdown")
	require.Equal(t, []bool{false, true, false}, u.lockdowns())
	u.press("Lock down all")
	u.press("Begin the lockdown")
	u.seesAt("front", "Lockdown")
	require.Equal(t, []bool{true, true, true}, u.lockdowns())
	require.False(t, u.offered("Unlock"))
	time.Sleep(1100 * time.Millisecond) // a door that opens within a second of locking is not forced
	contact.Drive(true)
	u.seesAt("front", "Locked · door open")
	u.seesAt("front", "Forced open")
	u.look("doors-alarm")

	u.press("Live")
	u.sees("2 problems")
	u.sees("Lock not working · back")
	u.seesAt("front", "Forced open")
	u.look("live-doors")
	contact.Drive(false)
	u.seesAt("front", "Locked · door closed")
	u.press("Doors")
	u.pressAt("trial", "End lockdown")
	u.press("End the lockdown")
	u.seesEvent("Lockdown ended", "trial")
	require.Equal(t, []bool{true, true, false}, u.lockdowns())
	u.press("End all lockdowns")
	u.press("End the lockdown")
	u.seesAt("front", "Unlock")
	require.Equal(t, []bool{false, false, false}, u.lockdowns())

	u.press("Events")
	u.press("Filters")
	u.seesEvent("Lockdown began", "back")
	u.look("events-doors")
	u.choose("Door", "trial")
	u.Until(`document.querySelectorAll('.feed li').length === 2`)
	require.Equal(t, []string{"Lockdown ended", "Lockdown began"}, u.listed(".feed strong"))

	u.press("Verify the journal")
	u.sees("An earlier seal") // The link to this page reads "Verify" too.
	u.press("Verify")
	u.sees("The journal is intact")
	u.look("verify")
	seal := browser.Eval[string](u.Page, control("Seal")+".value")
	require.Zero(t, s.try("events", "verify", "--seal", seal).status)
	other := newSite(t)
	run[any](other, "access", "group", "add", "Staff")
	u.enter("An earlier seal, if you kept one", run[struct{ Seal string }](other, "events", "verify")[0].Seal)
	u.press("Verify")
	u.sees("not as Lintel wrote it")
	u.look("verify-failed")

	u.press("Doors")
	u.seesAt("front", "Locked")
	daemon.kill()
	u.sees("Lintel does not answer")
	require.True(t, u.Holds(`document.querySelector('.doors.stale')`))
}

func TestBrowserEnrolsWithOnlyTheDoorsThatAreTicked(t *testing.T) {
	camera, s := rtspcam.New(t, rtspcam.Options{}), newSite(t)
	s.configure(fmt.Sprintf("cameras: [{name: porch, url: %q}]\ndoors: [{name: front, camera: porch, asks: face}, {name: back, asks: any}]\n", camera.URL()))
	run[any](s, "access", "group", "add", "Staff")
	u := newUser(t, s, desktop)
	u.watchesWebRTC()

	u.press("Add a person")
	u.press("From photos")
	u.sees("Drop photos")
	u.enter("Name", "C")
	u.upload(s.glob("clip_people/C/*")...)
	u.sees("1 of 1 photo enrolled")
	u.enter("Name", "D")
	u.press("back")
	u.press("Staff")
	u.upload(s.glob("clip_people/D/*")...)
	u.sees("They now have the group Staff and the door back")
	u.look("enrol-photos-doors")
	require.Empty(t, u.listed(":checked"), "the next person starts with no door")
	require.Equal(t, [][]string{{}, {}}, [][]string{u.permit("C").Groups, u.permit("C").Doors})
	require.Equal(t, [][]string{{"Staff"}, {"back"}}, [][]string{u.permit("D").Groups, u.permit("D").Doors})

	camera.Loop(testkit.Clip(t, "bird"))
	u.press("From a camera")
	u.sees("Stand alone")
	u.enter("Name", markupName)
	u.press("front")
	u.look("enrol-camera-doors")
	u.press("Start")
	u.sees("They now have the door front")
	require.Equal(t, []string{"front"}, u.permit(markupName).Doors)
	u.press("Add more")
	require.Empty(t, u.listed(":checked"), "the next person starts with no door")

	u.press("Live")
	u.seesEvent("Let in: "+markupName, "A door of their own · by face")
	u.seesAt("front", "Unlocked")
	camera.Loop(testkit.Clip(t, "walk"))
	u.seesEvent("Denied: C", "No access · by face")
	u.look("live-granted")
	u.press("System")
	u.sees("What runs each network")
	require.Contains(t, u.listed(".networks .badge"), "CPU")
	u.look("system-networks")
}
