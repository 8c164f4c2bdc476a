//go:build browser

package browser_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit/browser"
)

// Other tests rely on an empty Errors to mean that the content policy held.
func TestBrowserReportsABreachOfTheContentPolicy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		_, _ = io.WriteString(w, "<!doctype html><title>kept</title><script>document.title = 'changed'</script>")
	}))
	defer server.Close()
	page := browser.New(t)
	page.Open(server.URL)
	require.Equal(t, "kept", browser.Eval[string](page, "document.title"))
	require.Eventually(t, func() bool {
		return strings.Contains(strings.Join(page.Errors(), "\n"), "Content Security Policy")
	}, time.Minute, 50*time.Millisecond)
}
