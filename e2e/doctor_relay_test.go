//go:build doors

package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/doctor"
	"lintel/agent/event"
	"lintel/firmware/relay"
	"lintel/testkit/relaytest"
)

// doctorAtDoor calls meanwhile once the lock has opened, unless it is nil.
func (d *doorSite) doctorAtDoor(meanwhile func(*process), args ...string) outcome {
	var stdout, stderr bytes.Buffer
	p := &process{Cmd: d.command(append([]string{"doctor", "--json"}, args...)...)}
	p.Stdout, p.Stderr = &stdout, &stderr
	require.NoError(d, d.launch(p.Cmd))
	d.Cleanup(p.kill)
	if meanwhile != nil {
		d.eventually("it has unlocked", d.lock.High)
		meanwhile(p)
	}
	_ = p.Wait()
	return outcome{p.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func TestDoorIsUnlockedByTheDoctorOnlyWithConsent(t *testing.T) {
	d := newDoorSite(t, "asks: face", "unlock_seconds: 2", lockPin, "contact: {line: GPIO22, active: high}")
	contact := d.board.Line("GPIO22")
	contact.Drive(false)
	walkThrough := func(*process) {
		contact.Drive(true)
		time.Sleep(10 * held)
		contact.Drive(false)
	}
	consent := []string{"--unlock", "front", "--yes"}

	require.Equal(t, 2, d.doctorAtDoor(nil, "--unlock", "front").status)
	readReport(t, d.doctorAtDoor(nil, "--yes")).says(t, "door front", doctor.Skipped, "not touched")
	require.Empty(t, d.lock.Trace())

	d.must("door", "lockdown")
	readReport(t, d.doctorAtDoor(nil, consent...)).says(t, "relay front", doctor.Failed, "lockdown")
	require.Equal(t, "0", d.lock.Trace())
	d.must("door", "end-lockdown")

	r := readReport(t, d.doctorAtDoor(walkThrough, consent...))
	r.says(t, "relay front", doctor.OK, "told to unlock")
	r.says(t, "contact front", doctor.OK, "shut, open, and shut")
	require.Equal(t, "010", d.lock.Trace())

	hungUp := d.doctorAtDoor(func(p *process) { require.NoError(t, p.Process.Signal(syscall.SIGHUP)) }, consent...)
	require.Equal(t, 1, hungUp.status)
	require.Equal(t, "01010", d.lock.Trace())

	d.open()
	readReport(t, d.doctorAtDoor(nil)).says(t, "door front", doctor.OK, "no fault")
	r = readReport(t, d.doctorAtDoor(nil, consent...))
	r.says(t, "relay front", doctor.OK, "told to unlock")
	r.says(t, "contact front", doctor.Warning, "never read open")
	require.Equal(t, "0101010", d.lock.Trace())

	d.expect("denied remote lockdown", "granted remote remote", "door opened", "door locked closed", "door unlocked grant", "door locked stop", "door unlocked grant", "door locked timeout")
	require.Equal(t, 3, d.count(event.Granted))
	for _, e := range run[event.Event](d.site, "events") {
		require.NotEqual(t, "health gap true", summary(e))
	}
}

func TestDoorWithANetworkRelayIsTriedByTheDoctor(t *testing.T) {
	s, device := newSite(t), relaytest.New(t, relay.Tasmota)
	device.Protect("hush-relay")
	try := func(password string) report {
		s.configure(fmt.Sprintf("cameras: [{name: porch, url: absent.mp4}]\n"+
			"doors: [{name: gate, camera: porch, asks: face, unlock_seconds: 1, relay: {kind: tasmota, url: %q, user: admin, password: %s}}]", device.URL(), password))
		return s.doctor("--unlock", "gate", "--yes")
	}
	try("hush-wrong").says(t, "relay gate", doctor.Failed, "password")
	require.NotContains(t, device.Trace(), "1")
	try("hush-relay").says(t, "relay gate", doctor.OK, "told to unlock")
	require.True(t, strings.HasSuffix(device.Trace(), "10"), device.Trace())
}

func TestDoorIsNotUnlockedByTheDoctorInTheSitesLockdown(t *testing.T) {
	d := newDoorSite(t, "asks: face", "unlock_seconds: 1", lockPin)
	daemon := d.serve()
	d.must("fleet", "init")
	d.must("fleet", "lockdown")
	daemon.stop()
	r := readReport(t, d.doctorAtDoor(nil, "--unlock", "front", "--yes"))
	require.NotContains(t, d.lock.Trace(), "1")
	r.says(t, "relay front", doctor.Failed, "lockdown")
}

func TestDoorsThatTheDoctorDoesNotTryAreNotForgotten(t *testing.T) {
	s := newSite(t)
	const kept = "doors:\n- {name: front, asks: any, unlock_seconds: 1}\n- {name: side, asks: any}\n"
	s.configure(kept + "- {name: back, asks: any}\n")
	run[any](s, "door", "lockdown", "back")
	s.doctor("--unlock", "front", "--yes").says(t, "relay front", doctor.Skipped, "only an event")
	// A forgotten door would pass for back under a new name.
	s.configure(kept)
	require.NotContains(t, s.try("door", "list").stdout, "lockdown")
}
