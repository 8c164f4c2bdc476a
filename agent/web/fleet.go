package web

import (
	"net/http"

	"lintel/agent/api"
)

func (s *Server) fleetRoutes() []Route {
	return []Route{
		call(s, "GET /api/v1/fleet", api.GetFleet, nothing, ok),
		call(s, "POST /api/v1/fleet/init", api.FoundFleet, nothing, ok),
		call(s, "POST /api/v1/fleet/invitations", api.InviteDevice, nothing, created),
		call(s, "POST /api/v1/fleet/join", api.JoinFleet, body, ok),
		call(s, "POST /api/v1/fleet/leave", api.LeaveFleet, body, ok),
		call(s, "POST /api/v1/fleet/devices/{device}/promote", api.PromoteDevice, path("device"), ok),
		call(s, "POST /api/v1/fleet/devices/{device}/expel", api.ExpelDevice, bodyAnd(func(r *http.Request, e *api.Expulsion) { e.Device = r.PathValue("device") }), ok),
		call(s, "PUT /api/v1/fleet/lockdown", api.BeginSiteLockdown, nothing, ok),
		call(s, "DELETE /api/v1/fleet/lockdown", api.EndSiteLockdown, nothing, ok),
		call(s, "GET /api/v1/fleet/events", api.FindSiteEvents, s.siteQuery, ok),
	}
}

func (s *Server) siteQuery(r *http.Request) (api.SiteQuery, error) {
	q, err := s.eventQuery(r)
	return api.SiteQuery{Filter: q.Filter, Device: Query(r).Get("device"), Limit: q.Limit}, err
}
