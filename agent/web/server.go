// Package web serves the console, and package api's operations over HTTP.
// openapi.yaml is its contract.
package web

import (
	"net/http"
	"strings"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/console"
	"lintel/agent/preview"
	"lintel/agent/refusal"
)

// Route is one call. Whoever lacks its role never reaches its handler.
type Route struct {
	// Pattern is as http.ServeMux takes it.
	Pattern string
	Role    auth.Role
	Handler http.Handler
	// Upload allows a body of MaxUpload bytes, and has it wait for room in memory.
	Upload bool
	// Bundle allows a body as large as an update, which the handler must not hold in memory.
	Bundle bool
	// Refuse, if set, words the refusals that come before the handler, in Fail's place.
	Refuse func(http.ResponseWriter, error)
}

// Server is the parts of the daemon that HTTP reaches.
type Server struct {
	Service         *api.Service
	Site            *Site
	Preview         *preview.Server
	Health, Metrics http.Handler
}

// Handler serves the server's routes, and more.
func (s *Server) Handler(more ...Route) http.Handler {
	g := newGuard(s)
	mux := http.NewServeMux()
	for _, route := range append(s.Routes(), more...) {
		mux.Handle(route.Pattern, g.admit(route))
	}
	public := g.admit(Route{Role: auth.Anyone, Handler: console.Handler()})
	private := g.admit(Route{Role: auth.Viewer, Handler: console.Handler()})
	missing := g.admit(Route{Role: auth.Viewer, Handler: handler(func(_ http.ResponseWriter, r *http.Request) error {
		return refusal.NotFound.Errorf("there is no call %s %s; see /api/v1/openapi.yaml", r.Method, r.URL.Path)
	})})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/api/") || r.Method != http.MethodGet && r.Method != http.MethodHead:
			missing.ServeHTTP(w, r)
		case console.Public(r.URL.Path):
			public.ServeHTTP(w, r)
		default:
			private.ServeHTTP(w, r)
		}
	})
	return mux
}
