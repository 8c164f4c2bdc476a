package web

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/health"
	"lintel/agent/preview"
)

// MoreRoutes are those that the daemon adds, from packages that import this one.
var MoreRoutes func(*api.Service) []Route

// fixture is a server on a real data folder, with no camera and no engine.
type fixture struct {
	*testing.T
	*Server
	client *http.Client
	header http.Header
}

func newFixture(t *testing.T, console config.Console) *fixture {
	c, log := config.Default(), slog.New(slog.DiscardHandler)
	c.DataDir, c.Console = config.Path(t.TempDir()), console
	folder, err := api.Connect(t.Context(), c, log)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, folder.Close()) })
	s := &Server{Service: folder.Local, Health: health.NewBoard("test", folder.Local.Journal.Append, log), Metrics: http.NotFoundHandler()}
	s.Site, err = Listen("127.0.0.1:0", c)
	require.NoError(t, err)
	s.Preview, err = preview.New(preview.Options{Listen: "127.0.0.1:0", Log: log})
	require.NoError(t, err)

	ended := make(chan error)
	go func() { ended <- s.Preview.Run(t.Context()) }()
	go func() { ended <- api.Serve(t.Context(), s.Site, s.Handler(MoreRoutes(s.Service)...), log) }()
	t.Cleanup(func() {
		require.NoError(t, <-ended)
		require.NoError(t, <-ended)
	})
	return (&fixture{T: t, Server: s}).stranger()
}

func (f *fixture) allRoutes() []Route { return append(f.Routes(), MoreRoutes(f.Service)...) }

// stranger is another browser, which has not signed in.
func (f *fixture) stranger() *fixture {
	jar, _ := cookiejar.New(nil)
	return &fixture{f.T, f.Server, &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}, http.Header{}}
}

func (f *fixture) with(name, value string) *fixture {
	other := *f
	other.header = f.header.Clone()
	other.header.Set(name, value)
	return &other
}

func (f *fixture) token(role auth.Role) *fixture {
	t, err := f.Service.Auth.AddToken(auth.Grant{Name: string(role), Role: role})
	require.NoError(f, err)
	return f.stranger().with("Authorization", "Bearer "+t.Token)
}

const login = `{"name":"ada","password":"correct horse"}`

func (f *fixture) admin() *fixture {
	link, err := f.Service.Auth.Invite()
	require.NoError(f, err)
	admin := f.stranger()
	admin.expect(http.StatusOK, "POST /api/v1/welcome", `{"code":"`+link.Secret+`",`+login[1:])
	return admin
}

// open makes a call, such as "GET /healthz". The test's end closes the answer.
func (f *fixture) open(call string, body io.Reader) (answer, io.Reader) {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(context.Background(), method, "http://"+f.Site.Addr().String()+path, body)
	require.NoError(f, err)
	request.Header, request.Host = f.header.Clone(), f.header.Get("Host")
	response, err := f.client.Do(request)
	require.NoError(f, err, call)
	f.Cleanup(func() { _ = response.Body.Close() })
	return answer{status: response.StatusCode, header: response.Header}, response.Body
}

type answer struct {
	status int
	header http.Header
	text   string
}

func (f *fixture) send(call string, body io.Reader) answer {
	a, content := f.open(call, body)
	text, err := io.ReadAll(content)
	require.NoError(f, err)
	a.text = string(text)
	return a
}

func (f *fixture) expect(status int, call, body string) answer {
	f.Helper()
	a := f.send(call, strings.NewReader(body))
	require.Equal(f, status, a.status, "%s: %s", call, a.text)
	return a
}
