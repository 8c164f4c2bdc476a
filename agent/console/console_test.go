package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func get(urlPath, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, urlPath, nil)
	r.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(w, r)
	return w
}

func files(t *testing.T) (paths []string) {
	require.NoError(t, fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, strings.TrimPrefix(name, "static"))
		}
		return err
	}))
	return paths
}

func TestEveryFileIsServedOnceAndThenRevalidated(t *testing.T) {
	seen := map[string]bool{}
	for _, file := range files(t) {
		w := get(file, "")
		require.Equal(t, http.StatusOK, w.Code, file)
		etag := w.Header().Get("ETag")
		require.False(t, seen[etag], file)
		seen[etag] = true
		require.Equal(t, http.StatusNotModified, get(file, etag).Code, file)
	}
	require.Equal(t, "text/html; charset=utf-8", get("/", "").Header().Get("Content-Type"))
	require.Equal(t, "text/javascript; charset=utf-8", get("/shell.js", "").Header().Get("Content-Type"))
}

func TestWhatIsNoFileIsNeitherFoundNorPublic(t *testing.T) {
	for _, urlPath := range []string{"/public", "/public/", "/public/none.js", "/public/../shell.js", "/public//api.js", "/../console.go"} {
		require.Equal(t, http.StatusNotFound, get(urlPath, "").Code, urlPath)
		require.False(t, Public(urlPath), urlPath)
	}
}

func TestExactlyWhatTheSignInPageLoadsIsPublic(t *testing.T) {
	reference := regexp.MustCompile(`(?m)(?:^import [^']*'|(?:src|href)=")([^'"]+)['"]`)
	loaded := map[string]bool{}
	var load func(string)
	load = func(file string) {
		if loaded[file] {
			return
		}
		loaded[file] = true
		w := get(file, "")
		require.Equal(t, http.StatusOK, w.Code, file)
		for _, found := range reference.FindAllStringSubmatch(w.Body.String(), -1) {
			load(path.Join(path.Dir(file), found[1]))
		}
	}
	load("/")
	for _, file := range append(files(t), "/") {
		require.Equal(t, loaded[file], Public(file), file)
	}
}
