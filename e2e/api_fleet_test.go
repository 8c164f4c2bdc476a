package e2e

import (
	"maps"
	"net/http"
	"strings"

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
