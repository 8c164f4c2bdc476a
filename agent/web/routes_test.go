package web

import (
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"lintel/agent/auth"
	"lintel/agent/config"
)

var wildcard = regexp.MustCompile(`\{[\w$]+\}`)

// The answers themselves are held against the contract in package e2e.
func TestTheContractListsEveryRouteWithItsRole(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromData(contract)
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))
	promised, served := map[string]any{}, map[string]any{}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			promised[method+" "+path] = op.Extensions["x-role"]
			require.Equal(t, op.Extensions["x-role"] == string(auth.Anyone), op.Security != nil, "%s %s", method, path)
		}
	}
	for _, route := range new(Server).Routes() {
		served[route.Pattern] = string(route.Role)
	}
	require.Equal(t, promised, served)
}

func TestNothingIsOpenButHealthAndTheSignInPage(t *testing.T) {
	f := newFixture(t, config.Console{})
	f.admin()
	paths := []string{"/", "/nothing", "/api/v1/nothing", "/public/", "/public/../shell.js", "/public/%2e%2e/shell.js", "/debug/pprof/", "/follow", "/invite"}
	for _, route := range f.allRoutes() {
		_, path, _ := strings.Cut(route.Pattern, " ")
		paths = append(paths, wildcard.ReplaceAllString(path, "x"))
	}
	want := map[string]bool{"GET /healthz": true, "GET /": true, "POST /api/v1/session": true, "POST /api/v1/welcome": true}
	require.NoError(t, fs.WalkDir(os.DirFS("../console/static"), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if paths = append(paths, "/"+file); strings.HasPrefix(file, "public/") {
				want["GET /"+file] = true
			}
		}
		return err
	}))

	for _, stranger := range []*fixture{f, f.with("X-Api-Key", "lintel_wrong"), f.with("Cookie", f.Site.cookieName()+"=")} {
		open := map[string]bool{}
		for _, path := range paths {
			for method := range strings.FieldsSeq("GET POST PUT PATCH DELETE OPTIONS") {
				a := stranger.send(method+" "+path, nil)
				if a.status != http.StatusUnauthorized {
					open[method+" "+path] = true
				}
				require.Contains(t, a.header.Get("Content-Security-Policy"), "default-src 'self'")
			}
		}
		require.Equal(t, want, open)
	}
}

func TestEachRouteRefusesTheRolesBelowIt(t *testing.T) {
	f := newFixture(t, config.Console{})
	viewer, operator := f.token(auth.Viewer), f.token(auth.Operator)
	below := map[auth.Role][]*fixture{auth.Operator: {viewer}, auth.Admin: {viewer, operator}}
	for _, route := range f.allRoutes() {
		for _, caller := range below[route.Role] {
			caller.expect(http.StatusForbidden, wildcard.ReplaceAllString(route.Pattern, "x"), "{}")
		}
	}
	viewer.expect(http.StatusOK, "GET /api/v1/people", "")
	operator.expect(http.StatusNotFound, "DELETE /api/v1/people/x", "")
}
