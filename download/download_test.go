package download_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"lintel/download"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const content = "the weights"

func pinned() download.File {
	return download.File{Path: "owner/repo/abc/net 1.onnx", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: int64(len(content))}
}

func mirror(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a #100% mirror")
	path := filepath.Join(dir, pinned().Path)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return dir
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func requireGets(t *testing.T, f download.Fetcher) (path string) {
	t.Helper()
	path, err := f.Get(t.Context(), pinned())
	require.NoError(t, err)
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, content, string(got))
	return path
}

type bar struct {
	bytes.Buffer
	closed bool
}

func (b *bar) Close() error {
	b.closed = true
	return nil
}

func TestGetFetchesOnceAndMendsDamage(t *testing.T) {
	for _, source := range []string{mirror(t), serve(t, http.FileServer(http.Dir(mirror(t))).ServeHTTP)} {
		var progress bar
		f := download.Fetcher{Dir: t.TempDir(), Mirror: source, Progress: func(name string, size int64) io.WriteCloser {
			fmt.Fprint(&progress, name, " ", size, " ")
			return &progress
		}}
		requireGets(t, f)
		path := requireGets(t, f)
		require.Equal(t, "net 1.onnx 11 "+content, progress.String())
		require.True(t, progress.closed)

		require.NoError(t, os.WriteFile(path, []byte("the weighty"), 0o600))
		requireGets(t, f)
	}
}

func TestManyMayGetAtOnce(t *testing.T) {
	f := download.Fetcher{Dir: t.TempDir(), Mirror: mirror(t)}
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			path, err := f.Get(t.Context(), pinned())
			if err != nil {
				return err
			}
			return pinned().Check(path)
		})
	}
	require.NoError(t, group.Wait())
}

func TestFailuresAreExplainedAndLeaveNothing(t *testing.T) {
	for cause, handler := range map[string]http.HandlerFunc{
		"404":           http.NotFound,
		"its sha256 is": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content, " and more") },
		"EOF":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"nothing arrived for": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "the")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		address := serve(t, handler)
		f := download.Fetcher{Dir: t.TempDir(), Mirror: strings.Replace(address, "//", "//ada:hunter2@", 1), Patience: time.Second}
		_, err := f.Get(t.Context(), pinned())
		for _, part := range []string{cause, "net 1.onnx", strings.TrimPrefix(address, "http://"), "LINTEL_MIRROR"} {
			require.ErrorContains(t, err, part)
		}
		require.NotContains(t, err.Error(), "hunter2")
		left, err := os.ReadDir(filepath.Join(f.Dir, filepath.Dir(pinned().Path)))
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestCancellingStopsATransfer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := download.Fetcher{Dir: t.TempDir(), Mirror: address}.Get(ctx, pinned())
	require.ErrorIs(t, err, context.Canceled)
}
