package e2e

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
)

// contractDoors have no wiring, so they only tell.
const contractDoors = "doors: [{name: front, asks: any, remote_unlock: true, unlock_seconds: 100}, {name: back, asks: any}]\n"

func (c *apiClient) workDoors() {
	state := func(call string) (locked, lockdown []bool) {
		for _, d := range answerOf[api.Doors](c, http.StatusOK, call, nil).Doors {
			locked, lockdown = append(locked, d.State.Locked), append(lockdown, d.State.Lockdown)
		}
		return locked, lockdown
	}
	stream := c.open(http.StatusOK, "GET /api/v1/doors/stream", nil)
	require.Contains(c, c.expect(http.StatusForbidden, "POST /api/v1/doors/back/unlock", nil), "remote_unlock")
	c.expect(http.StatusNotFound, "POST /api/v1/doors/side/unlock", nil)
	state("POST /api/v1/doors/front/unlock")
	locked, _ := state("GET /api/v1/doors")
	require.Equal(c, []bool{false, true}, locked)
	c.awaitLine(stream, `"locked":false`)
	locked, _ = state("POST /api/v1/doors/front/lock")
	require.Equal(c, []bool{true}, locked)

	state("PUT /api/v1/lockdown")
	c.expect(http.StatusConflict, "POST /api/v1/doors/front/unlock", nil)
	state("DELETE /api/v1/doors/back/lockdown")
	_, lockdown := state("GET /api/v1/doors")
	require.Equal(c, []bool{true, false}, lockdown)
	state("PUT /api/v1/doors/back/lockdown")
	_, lockdown = state("DELETE /api/v1/lockdown")
	require.Equal(c, []bool{false, false}, lockdown)

	require.Contains(c, c.expect(http.StatusOK, "GET /api/v1/events?type=granted&type=denied&type=door", nil), `"by":"account:owner"`)
	c.expect(http.StatusOK, "GET /api/v1/events/verify", nil)
	c.eventually("the denial is counted", func() bool {
		return strings.Contains(c.expect(http.StatusOK, "GET /metrics", nil), `lintel_door_decisions_total{door="front",reason="lockdown",type="denied"} 1`)
	})
}
