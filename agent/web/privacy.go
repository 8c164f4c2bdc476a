package web

import (
	"math"
	"net/http"

	"lintel/agent/api"
)

// privacyRoutes are the calls on consent, retention and one person's export.
func (s *Server) privacyRoutes() []Route {
	return []Route{
		call(s, "GET /api/v1/consents", api.ListConsents, consentQuery, ok),
		call(s, "GET /api/v1/consents/texts", api.ConsentTexts, nothing, ok),
		call(s, "POST /api/v1/consents/texts", api.SetConsentText, body, created),
		call(s, "GET /api/v1/retention", api.GetRetention, personAsked, ok),
		call(s, "DELETE /api/v1/people/{person}/face", api.EraseFace, path("person"), ok),
		call(s, "GET /api/v1/people/{person}/export", api.ExportPerson, path("person"), personFile),
	}
}

func consentQuery(r *http.Request) (api.ConsentQuery, error) {
	q := Query(r)
	page := api.ConsentQuery{States: q.Values["state"], Offset: q.Number("offset", 0, 0, math.MaxInt), Limit: q.limit()}
	return page, q.Err
}

func personAsked(r *http.Request) (string, error) {
	q := Query(r)
	return q.Get("person"), q.Err
}

func personFile(w http.ResponseWriter, out any) {
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", `attachment; filename="person.zip"`)
	_, _ = w.Write(out.(api.ZIP))
}
