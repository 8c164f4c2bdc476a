package api

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHandlersPanicIsLogged(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- Serve(ctx, listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("a bug") }), slog.New(slog.NewTextHandler(log, nil)))
	}()
	_, err = http.Get("http://" + listener.Addr().String()) //nolint:bodyclose // there is no answer
	require.Error(t, err)
	stop()
	require.NoError(t, <-ended)
	text, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	require.Regexp(t, "level=ERROR.*a bug", string(text))
}

func TestEveryOperationIsAnsweredUnderANameOfItsOwn(t *testing.T) {
	handler := new(Service).Handler() // panics at a name that is used twice
	for _, name := range []string{GetStatus.name, SetGroup.name, BeginSiteLockdown.name, GetSettings.name} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/"+name, nil))
		require.Contains(t, answer.Body.String(), "cannot read the request", name)
	}
}
