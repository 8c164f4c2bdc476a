package web

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/refusal"
)

func TestTheCookieIsKeptFromScriptsAndOtherSites(t *testing.T) {
	for url, secure := range map[string]bool{"": false, "https://door.example": true} {
		f := newFixture(t, config.Console{URL: url})
		f.admin()
		cookie, err := http.ParseSetCookie(f.expect(http.StatusOK, "POST /api/v1/session", login).header.Get("Set-Cookie"))
		require.NoError(t, err)
		require.True(t, cookie.HttpOnly)
		require.Equal(t, http.SameSiteStrictMode, cookie.SameSite)
		require.Equal(t, secure, cookie.Secure)
	}
}

func TestAnotherSitesPageChangesNothing(t *testing.T) {
	admin := newFixture(t, config.Console{}).admin()
	const call, grant = "POST /api/v1/tokens", `{"name":"a","role":"admin"}`
	admin.with("Origin", "http://127.0.0.1:1").expect(http.StatusForbidden, call, grant)
	admin.with("Origin", "null").expect(http.StatusForbidden, call, grant)
	admin.with("Sec-Fetch-Site", "same-site").expect(http.StatusForbidden, call, grant)
	admin.with("Sec-Fetch-Site", "cross-site").expect(http.StatusForbidden, "POST /api/v1/session", login)
	require.Empty(t, admin.Service.Auth.List(auth.Token))
	admin.with("Origin", admin.Site.URL).expect(http.StatusCreated, call, grant)
}

func TestOnlyKnownNamesAreAnswered(t *testing.T) {
	f := newFixture(t, config.Console{URL: "https://door.example", Hosts: []string{"lintel"}})
	for _, host := range []string{"localhost:1", "[::1]:1", "[::1]", "192.0.2.1", "DOOR.example.", "lintel:8470"} {
		f.with("Host", host).expect(http.StatusOK, "GET /", "")
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example:80", "a.door.example"} {
		require.Contains(t, f.with("Host", host).expect(http.StatusForbidden, "GET /", "").text, "console.hosts")
	}
}

func TestStreamsEndWithTheirSignIn(t *testing.T) {
	f := newFixture(t, config.Console{})
	admin, viewer := f.admin(), f.token(auth.Viewer)
	for _, c := range []struct {
		caller *fixture
		end    string
	}{{viewer, "DELETE /api/v1/tokens/viewer"}, {admin, "DELETE /api/v1/session"}} {
		a, stream := c.caller.open("GET /api/v1/events/stream", nil)
		require.Equal(t, http.StatusOK, a.status)
		admin.expect(http.StatusNoContent, c.end, "")
		_, err := io.ReadAll(stream)
		require.NoError(t, err)
		c.caller.expect(http.StatusUnauthorized, "GET /api/v1/session", "")
	}
}

func TestGuessingIsCutShort(t *testing.T) {
	f := newFixture(t, config.Console{})
	admin := f.admin()
	for range 10 {
		f.expect(http.StatusUnauthorized, "POST /api/v1/session", `{"name":"ada","password":"a guess"}`)
	}
	require.NotEmpty(t, f.expect(http.StatusTooManyRequests, "POST /api/v1/session", login).header.Get("Retry-After"))
	admin.expect(http.StatusOK, "GET /api/v1/session", "")
	f.admin()
}

func TestBadInputIsNamed(t *testing.T) {
	admin := newFixture(t, config.Console{}).admin().with("Content-Type", "application/json")
	for _, c := range []struct{ call, body, words string }{
		{"POST /api/v1/tokens", `{"nmae":"a"}`, `unknown field \"nmae\"`},
		{"POST /api/v1/tokens", `{"name":1}`, "name has the wrong type"},
		{"POST /api/v1/tokens", `{"name":"a","role":"anyone"}`, "viewer, operator and admin"},
		{"POST /api/v1/accounts", `{"name":"a","role":"viewer","password":"short"}`, "from 8 to 256"},
		{"POST /api/v1/identify", "{}", "multipart"},
		{"POST /api/v1/verification/verify", `{"source_image":"AAAA"}`, "target_image"},
		{"GET /api/v1/people?limit=1001", "", "from 1 to 1000"},
		{"GET /api/v1/people?q=100%", "", "percent-encode"},
		{"GET /api/v1/events/export?camera=a;b", "", "percent-encode"},
		{"GET /api/v1/events/stream?person=%zz", "", "percent-encode"},
		{"DELETE /api/v1/recognition/faces?subject=a;b", "", "percent-encode"},
		{"GET /api/v1/events?type=mach", "", "not one of the types"},
		{"GET /api/v1/events/export?since=1/2/2027", "", "since must be a time"},
	} {
		require.Contains(t, admin.expect(http.StatusBadRequest, c.call, c.body).text, c.words)
	}
}

func TestBodiesAreBounded(t *testing.T) {
	admin := newFixture(t, config.Console{}).admin()
	long := `{"name":"` + strings.Repeat("a", maxBody) + `"}`
	admin.stranger().expect(http.StatusRequestEntityTooLarge, "POST /api/v1/session", long)
	unsized := io.MultiReader(strings.NewReader(long))
	require.Equal(t, http.StatusRequestEntityTooLarge, admin.stranger().send("POST /api/v1/session", unsized).status)

	form := admin.with("Content-Type", "multipart/form-data; boundary=b")
	const part = "--b\r\nContent-Disposition: form-data; name=file; filename=a\r\n\r\n"
	require.Contains(t, form.expect(http.StatusRequestEntityTooLarge, "POST /api/v1/people", strings.Repeat(part+"a\r\n", maxFiles+1)+"--b--").text, "32 files")
	named := "--b\r\nContent-Disposition: form-data; name=name\r\n\r\n" + strings.Repeat("\xff", 1<<20) + "\r\n"
	require.Less(t, len(form.expect(http.StatusBadRequest, "POST /api/v1/people", named+part+"a\r\n--b--").text), 200, "a long name is not repeated")
	unsized = io.MultiReader(strings.NewReader(part), strings.NewReader(strings.Repeat("a", MaxUpload)))
	require.Contains(t, form.send("POST /api/v1/people", unsized).text, "25 MB")
}

func TestUploadsWaitForRoom(t *testing.T) {
	g := newGuard(nil)
	leave, err := g.enter(t.Context(), -1)
	require.NoError(t, err)
	_, err = g.enter(t.Context(), MaxUpload)
	require.NoError(t, err)

	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = g.enter(brief, 1)
	require.Equal(t, refusal.Unavailable, refusal.KindOf(err))
	leave()
	_, err = g.enter(t.Context(), 1)
	require.NoError(t, err)
}
