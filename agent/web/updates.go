package web

import (
	"io"
	"net/http"
	"time"

	"lintel/agent/api"
)

const bundleTime = 30 * time.Minute

func (s *Server) updateRoutes() []Route {
	upload := call(s, "POST /api/v1/update/bundle", api.UploadUpdate, func(r *http.Request) (io.Reader, error) { return r.Body, nil }, ok)
	upload.Bundle = true
	return []Route{
		call(s, "GET /api/v1/update", api.GetUpdate, nothing, ok),
		call(s, "POST /api/v1/update/check", api.CheckUpdate, nothing, ok),
		call(s, "POST /api/v1/update/install", api.InstallUpdate, nothing, ok),
		upload,
	}
}
