package web

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/health"
)

// No query or body makes a call fail on Lintel's side, and each refusal is JSON.
func FuzzAPI(f *testing.F) {
	c, quiet := config.Default(), slog.New(slog.DiscardHandler)
	c.DataDir = config.Path(f.TempDir())
	folder, err := api.Connect(f.Context(), c, quiet)
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, folder.Close()) })
	s := &Server{Service: folder.Local, Health: health.NewBoard("test", folder.Local.Journal.Append, quiet)}

	// The rest need cameras, engines or a network, never end, or hash a password.
	wanted := regexp.MustCompile(`^\w+ /api/v1/(people|events|changes|settings|tokens|access|recognition/(faces|subjects))`)
	routes := slices.DeleteFunc(append(s.Routes(), MoreRoutes(s.Service)...), func(r Route) bool {
		return !wanted.MatchString(r.Pattern) || strings.HasSuffix(r.Pattern, "/stream") || r.Upload && !strings.Contains(r.Pattern, "import")
	})
	for i := range routes {
		f.Add(uint8(i), "Ada", "limit=5&offset=1&since=2h&type=match,door&page=0&size=9&format=csv", `{"name":"Ada","subject":"Ada","role":"viewer"}`)
	}
	f.Fuzz(func(t *testing.T, which uint8, name, query, body string) {
		route := routes[int(which)%len(routes)]
		method, path, _ := strings.Cut(route.Pattern, " ")
		r := httptest.NewRequestWithContext(auth.With(t.Context(), auth.AtMachine(0)), method, "/", strings.NewReader(body))
		r.URL.RawQuery = query
		for _, part := range strings.Split(path, "{")[1:] {
			key, _, _ := strings.Cut(part, "}")
			r.SetPathValue(key, name)
		}
		w := httptest.NewRecorder()
		route.Handler.ServeHTTP(w, r)
		require.Less(t, w.Code, http.StatusInternalServerError, "%s: %s", route.Pattern, w.Body)
		require.True(t, w.Code < http.StatusBadRequest || json.Valid(w.Body.Bytes()), "%s: %s", route.Pattern, w.Body)
	})
}
