//go:build doors

package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/testkit/mqtttest"
)

func (d *device) names() (names []string) {
	for _, p := range run[gallery.Person](d.site, "people", "list") {
		names = append(names, p.Name)
	}
	return names
}

func (d *device) hasFault(name string) bool {
	return slices.ContainsFunc(d.status().Faults, func(f health.Fault) bool { return f.Name == name })
}

func (d *device) lockedDown() bool { return run[door.Status](d.site, "door", "list")[0].State.Lockdown }

func (d *device) actions() (actions []string) {
	for _, c := range run[api.Change](d.site, "changes") {
		actions = append(actions, string(c.By.Kind)+" "+c.Action)
	}
	return actions
}

// The lobby embeds with other weights than the office, so all that it matches came by the shared crop.
func TestDoorOfASiteOpensForSomeoneEnrolledAtAManager(t *testing.T) {
	t.Parallel()
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office := newDevice(t, "office", broker.URL(), shadowDoor)
	office.enrolClipPeople("B")
	office.do("people", "set", "B", "--door", "front")
	office.do("fleet", "init")
	office.up()

	front := newDoorSite(t)
	lobby := &device{site: front.site, name: "lobby", broker: broker.URL()}
	lobby.configure(fmt.Sprintf("recognition: {embedder: mfn}\ncameras: [{name: porch, url: %q}]\ndoors: [{name: front, camera: porch, asks: face, %s}]\n", front.camera.URL(), lockPin))
	office.admit(lobby.up())
	front.awaitFrames()

	// B had the office's front door, and does not gain the lobby's by its name.
	front.show("B")
	front.expect("denied B face no_rule")
	office.refuses("say which: lobby/front, office/front", "people", "set", "B", "--door", "front")

	office.enrolClipPeople("A")
	office.do("people", "set", "A", "--door", "lobby/front")
	office.awaitStep(lobby)
	front.show("A")
	front.expect("granted A face personal")
	require.False(t, lobby.hasFault("site_crops"))

	found := run[event.Event](office.site, "fleet", "events", "--person", "A", "--type", "granted", "--door", "lobby/front")
	require.NotEmpty(t, found)
	require.Equal(t, []string{"lobby", "front", "A"}, []string{found[0].Device, found[0].Door, found[0].Person.Name})

	office.do("people", "remove", "A")
	lobby.eventually("A is gone", func() bool { return lobby.fleet().People == 1 })
	front.expect("unknown")
	require.Empty(t, run[event.Event](lobby.site, "events", "--type", "granted")[0].Person.Name)
	require.Contains(t, lobby.actions(), "site person.remove")
	office.eventually("the erasure is confirmed", func() bool { return len(office.sees("lobby").Unconfirmed) == 0 })
}

func TestDoorOfASiteOnTheEmbeddedBrokerOutlastsItsReload(t *testing.T) {
	t.Parallel()
	hub, gate := &device{site: newSite(t), name: "hub"}, &device{site: newSite(t), name: "gate"}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, errors.Join(err, free.Close()))
	write := func(d *device, yaml string) {
		require.NoError(t, os.WriteFile(d.path("lintel.yaml"), []byte("listen: '127.0.0.1:0'\n"+yaml), 0o600))
	}
	write(hub, fmt.Sprintf("device: hub\nbroker: {listen: %q}\n", free.Addr()))
	hub.up().do("fleet", "init")
	write(gate, hub.do("broker", "add", "gate")+shadowDoor)
	hub.admit(gate.up())
	hub.do("people", "add", "Ada", "--door", "front")
	gate.eventually("Ada comes", func() bool { return gate.fleet().People == 1 })

	require.NoError(t, hub.daemon.Process.Signal(syscall.SIGHUP))
	hub.eventually("it has reloaded", func() bool { return strings.Contains(hub.daemon.output(), "has been reloaded") })
	hub.do("people", "remove", "Ada")
	gate.eventually("Ada goes", func() bool { return gate.fleet().People == 0 })
}

func TestDoorOfASiteChangesNothingAndCatchesUp(t *testing.T) {
	t.Parallel()
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office, gate := newDevice(t, "office", broker.URL(), ""), newDevice(t, "office", broker.URL(), shadowDoor)
	office.do("fleet", "init")
	office.do("people", "add", "Ada", "--card", "12:3456")
	office.do("people", "add", "Bob")
	office.refuses("the daemon is not running", "fleet", "invite")
	office.up()

	// Nothing of the gate's is lost by a try that fails.
	gate.do("people", "add", "Own", "--door", "front")
	code := office.code()
	gate.up().refuses("--erase", "fleet", "join", code)
	gate.refuses("not a code", "fleet", "join", "--erase", code[1:])
	gate.refuses(`a device called "office" already`, "fleet", "join", "--erase", code)
	gate.daemon.stop()
	require.Equal(t, []string{"Own"}, gate.names())
	gate.name = "gate"
	gate.configure(shadowDoor)
	gate.up().do("fleet", "join", "--erase", code)
	office.awaitStep(gate)
	require.Equal(t, []string{"Ada", "Bob"}, gate.names())
	require.Equal(t, []string{"Ada", "Bob"}, office.names())

	require.NoError(t, os.WriteFile(gate.path("staff.csv"), []byte("name\nEve\n"), 0o600))
	const atManager = "do that at a manager: office"
	for _, args := range [][]string{
		{"people", "add", "Eve"}, {"people", "remove", "Ada"}, {"people", "set", "Ada", "--door", "gate/front"}, {"access", "group", "add", "all"},
		{"enroll", "Eve", gate.glob("clip_people/A/*")[0]}, {"people", "import", gate.path("staff.csv")},
		{"fleet", "invite"}, {"fleet", "lockdown"}, {"fleet", "expel", "office"}, {"fleet", "events"},
	} {
		gate.refuses(atManager, args...)
	}
	client, ada := gate.signedInClient(), run[gallery.Person](gate.site, "people", "list")[0].ID
	require.Contains(t, client.expect(http.StatusForbidden, "DELETE /api/v1/people/"+ada, nil), atManager)

	// The manager has no door of its own, and both it and the gate are off while it is changed.
	gate.daemon.stop()
	gate.refuses(atManager, "people", "remove", "Ada")
	office.daemon.stop()
	office.do("people", "set", "Ada", "--door", "front")
	office.do("people", "remove", "Bob")
	office.do("fleet", "lockdown")
	office.up().eventually("the erasure is open", func() bool { return len(office.sees("gate").Unconfirmed) == 1 })
	require.Contains(t, office.do("fleet", "status"), "has not confirmed 1 erasure")
	office.refuses("events may be missing from gate", "fleet", "events")

	office.awaitStep(gate.up())
	require.Equal(t, []string{"Ada"}, gate.names())
	require.Equal(t, []string{"gate/front"}, run[access.Standing](gate.site, "people", "show", "Ada")[0].Doors)
	require.True(t, gate.lockedDown())
	gate.refuses("the whole site is in lockdown", "door", "end-lockdown")
	gate.daemon.kill()
	require.True(t, gate.up().lockedDown())
	office.do("fleet", "end-lockdown")
	gate.eventually("the lockdown ends", func() bool { return !gate.lockedDown() })

	office.do("fleet", "expel", "gate")
	gate.eventually("the gate knows that it is out", func() bool { return gate.hasFault("site") && gate.lockedDown() })
	office.do("people", "add", "Cy")
	gate.refuses("expelled", "people", "add", "Eve")
	require.Empty(t, gate.names())
	gate.do("fleet", "leave", "--erase")
	require.False(t, gate.lockedDown())

	// Those whom it erased on leaving are not taken for removed, even once it manages.
	office.admit(gate)
	office.do("fleet", "promote", "gate")
	gate.eventually("the gate manages", func() bool { return gate.fleet().Role == "manager" })
	gate.do("people", "add", "Di")
	office.eventually("Di is at the office", func() bool { return slices.Equal(office.names(), []string{"Ada", "Cy", "Di"}) })
	require.Subset(t, office.actions(), []string{"command fleet.init", "command fleet.invite", "command fleet.expel", "command site_lockdown.begin"})
	office.eventually("Di is journalled", func() bool { return slices.Contains(office.actions(), "site person.add") })
	for _, d := range []*device{office, gate} {
		require.NotContains(t, d.daemon.output()+d.do("changes"), strings.TrimSpace(code))
	}
}
