package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/fleet"
	fleetsite "lintel/agent/site"
	"lintel/testkit/mqtttest"
)

// tryASite makes the calls of a site on two daemons of their own, and counts them as this client's.
func (c *apiClient) tryASite() {
	broker := mqtttest.StartMosquitto(c.T, mqtttest.Config{})
	office, gate := newDevice(c.T, "office", broker.URL(), "").up(), newDevice(c.T, "gate", broker.URL(), shadowDoor).up()
	manager, door := office.signedInClient(), gate.signedInClient()
	do := func(at *apiClient, call string, body any) fleetsite.Status {
		return answerOf[fleetsite.Status](at, http.StatusOK, call, body)
	}

	require.Empty(c, do(manager, "GET /api/v1/fleet", nil).Role)
	manager.expect(http.StatusConflict, "POST /api/v1/fleet/invitations", nil)
	require.Equal(c, fleet.Founder, do(manager, "POST /api/v1/fleet/init", nil).Role)
	office.eventually("it is connected", func() bool { return office.fleet().Connected })
	invitation := answerOf[fleetsite.Invitation](manager, http.StatusCreated, "POST /api/v1/fleet/invitations", nil)
	door.expect(http.StatusBadRequest, "POST /api/v1/fleet/join", object{"code": "nonsense"})
	require.Equal(c, fleet.Door, do(door, "POST /api/v1/fleet/join", object{"code": invitation.Code}).Role)
	office.awaitStep(gate)

	require.Contains(c, door.expect(http.StatusForbidden, "POST /api/v1/access/groups", object{"name": "all"}), "at a manager: office")
	require.Contains(c, door.expect(http.StatusForbidden, "DELETE /api/v1/fleet/lockdown", nil), "at a manager: office")
	require.True(c, do(manager, "PUT /api/v1/fleet/lockdown", nil).Lockdown)
	office.eventually("the gate's lockdown is among the site's events", func() bool {
		found := fetched[api.SiteEvents](manager, "/fleet/events?door=gate/front&type=door")
		return len(found.Events) > 0 && found.Events[0].State.Lockdown && len(found.Missing) == 0
	})
	require.Contains(c, door.expect(http.StatusOK, "GET /api/v1/changes", nil), `"kind":"site"`)

	// To leave is no way out of the lockdown.
	door.expect(http.StatusForbidden, "POST /api/v1/fleet/leave", object{"people": "keep"})
	require.Empty(c, do(door, "POST /api/v1/fleet/leave", object{"people": "erase"}).Role)
	require.True(c, fetched[api.Doors](door, "/doors").Doors[0].State.Lockdown)
	require.False(c, do(manager, "DELETE /api/v1/fleet/lockdown", nil).Lockdown)

	manager.expect(http.StatusNotFound, "POST /api/v1/fleet/devices/nobody/promote", nil)
	require.Equal(c, fleet.Manager, do(manager, "POST /api/v1/fleet/devices/gate/promote", nil).Devices[0].Role)
	require.Equal(c, fleet.Expelled, do(manager, "POST /api/v1/fleet/devices/gate/expel", object{}).Devices[0].Role)
	office.daemon.stop()
	gate.daemon.stop()
	maps.DeleteFunc(c.untried, func(call string, _ bool) bool {
		return strings.Contains(call, "/fleet") && (!manager.untried[call] || !door.untried[call])
	})
}

func TestCompreFacesCallsChangeNobodyAtAPlainDoor(t *testing.T) {
	t.Parallel()
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office, gate := newDevice(t, "office", broker.URL(), ""), newDevice(t, "gate", broker.URL(), shadowDoor)
	office.enrolClipPeople("A")
	office.do("fleet", "init")
	office.up().admit(gate.up())
	client, photo := gate.comprefaceAs("admin"), gate.glob("clip_people/A/*")[0]
	for _, call := range [][3]string{{"POST", "faces?subject=B", gate.glob("clip_people/B/*")[0]}, {"DELETE", "faces?subject=A"}, {"DELETE", "subjects/A"}, {"DELETE", "subjects"}} {
		require.Equal(t, http.StatusForbidden, client.call(call[0], call[1], call[2]).Status, call)
	}
	named := func() bool { return len(client.call("POST", "recognize", photo).Result[0].Subjects) > 0 }
	require.True(t, named())

	office.do("fleet", "expel", "gate")
	gate.eventually("it hears", func() bool { return gate.fleet().Role == "expelled" })
	require.False(t, named())
}

func TestRestoringAManagerThatLeftErasesNobody(t *testing.T) {
	t.Parallel()
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	office, lobby := newDevice(t, "office", broker.URL(), ""), newDevice(t, "lobby", broker.URL(), "")
	office.do("people", "add", "Ada")
	office.do("fleet", "init")
	office.up().admit(lobby.up())
	office.do("fleet", "promote", "lobby")
	lobby.eventually("it manages", func() bool { return lobby.fleet().Role == "manager" && lobby.sees("office").InStep })
	lobby.do(lobby.locked("backup", lobby.path("backup"))...)
	lobby.do("fleet", "leave", "--erase")
	lobby.daemon.stop()

	lobby.do(lobby.locked("restore", lobby.path("backup"))...)
	lobby.up().eventually("it has caught up", func() bool { return lobby.sees("office").InStep })
	require.Equal(t, []int{1, 1}, []int{office.fleet().People, lobby.fleet().People})
}
