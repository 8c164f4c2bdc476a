// Package console holds the pages that Lintel shows in a browser.
//
// They are plain ES modules, served as they are written. What the sign-in page
// needs lies in static/public; the rest is for those who have signed in.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed static
var static embed.FS

// Handler serves the console's files from the root of the site. It checks no sign-in.
func Handler() http.Handler { return http.HandlerFunc(serve) }

// Public reports whether the sign-in page needs the file at a URL's path.
func Public(urlPath string) bool {
	if urlPath == "/" {
		return true
	}
	info, err := fs.Stat(static, "static"+urlPath)
	return strings.HasPrefix(urlPath, "/public/") && err == nil && !info.IsDir()
}

func serve(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	content, err := static.ReadFile("static" + name)
	kind := contentType(name)
	if err != nil || kind == "" {
		http.NotFound(w, r)
		return
	}
	sum := sha256.Sum256(content)
	w.Header().Set("Content-Type", kind)
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum[:12]))
	// The browser asks each time, so an upgrade never mixes old modules with new.
	w.Header().Set("Cache-Control", "private, no-cache")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// contentType does not ask package mime, whose answers depend on the machine.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return ""
}
