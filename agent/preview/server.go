// Package preview shows cameras live: over WebRTC, or as MJPEG.
package preview

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"lintel/agent/watch"
	"lintel/capture"
)

// Options configure a Server.
type Options struct {
	Listen string
	Log    *slog.Logger
	Alive  func(*http.Request) context.Context
	Fail   func(w http.ResponseWriter, status int, message string)
}

// Server is the interface alone so far: it refuses every viewer.
type Server struct{}

// Feed is one camera's preview.
type Feed struct{}

func New(Options) (*Server, error)                     { return &Server{}, nil }
func (s *Server) Run(ctx context.Context) error        { <-ctx.Done(); return nil }
func (s *Server) Addr() net.Addr                       { return &net.TCPAddr{} }
func (s *Server) Viewers() int                         { return 0 }
func (s *Server) Attach(string, *capture.Camera) *Feed { return &Feed{} }
func (f *Feed) Show(watch.Scene)                       {}
func (f *Feed) Close()                                 {}

func (s *Server) WHEP(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusNotImplemented)
}
func (s *Server) Session(w http.ResponseWriter, r *http.Request)  { s.WHEP(w, r) }
func (s *Server) MJPEG(w http.ResponseWriter, r *http.Request)    { s.WHEP(w, r) }
func (s *Server) Snapshot(w http.ResponseWriter, r *http.Request) { s.WHEP(w, r) }
func (s *Server) Scenes(w http.ResponseWriter, r *http.Request)   { s.WHEP(w, r) }
