// Package preview shows cameras live: over WebRTC, set up by WHEP, or as MJPEG.
// The camera's child does all encoding; this package only hands pictures out.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"lintel/capture"
)

const defaultMaxViewers = 32

// Options configure a Server.
type Options struct {
	// Listen is the host and port for WebRTC, over both UDP and TCP. By
	// default it is a free port on loopback.
	Listen string
	Log    *slog.Logger
	// Alive gives a context that ends with the request's sign-in, and not with the request.
	Alive func(*http.Request) context.Context
	// Fail writes a refusal. By default it is plain text.
	Fail func(w http.ResponseWriter, status int, message string)
	// MaxViewers bounds the streams of all kinds and cameras together: 32 by default.
	MaxViewers int
}

// Server serves every camera's preview. Its handlers check no sign-in. They
// read the path values "camera" and "session".
type Server struct {
	options Options
	port    *port
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup // sessions

	mutex    sync.Mutex
	feeds    map[string]*Feed
	sessions map[string]*session
	viewers  int
}

// New opens the port, which Run closes.
func New(o Options) (*Server, error) {
	o.Listen = cmp.Or(o.Listen, "127.0.0.1:0")
	o.Log = cmp.Or(o.Log, slog.Default())
	o.MaxViewers = cmp.Or(o.MaxViewers, defaultMaxViewers)
	if o.Alive == nil {
		o.Alive = func(*http.Request) context.Context { return context.Background() }
	}
	if o.Fail == nil {
		o.Fail = func(w http.ResponseWriter, status int, message string) { http.Error(w, message, status) }
	}
	port, err := openPort(o.Listen, o.MaxViewers)
	if err != nil {
		return nil, fmt.Errorf("cannot open the preview's port: %w", err)
	}
	s := &Server{options: o, port: port, feeds: map[string]*Feed{}, sessions: map[string]*session{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// Run waits for ctx to end, and then ends every stream and closes the port.
func (s *Server) Run(ctx context.Context) error {
	<-ctx.Done()
	s.mutex.Lock()
	s.stop()
	s.mutex.Unlock()
	s.running.Wait()
	s.port.close()
	return nil
}

// Addr is where WebRTC listens.
func (s *Server) Addr() net.Addr { return s.port.address }

// Viewers counts the open streams of all kinds.
func (s *Server) Viewers() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.viewers
}

// Attach offers a camera under a name, in place of any other of that name.
func (s *Server) Attach(name string, camera *capture.Camera) *Feed {
	feed := newFeed(s, name, camera)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if old := s.feeds[name]; old != nil {
		old.stop()
	}
	s.feeds[name] = feed
	return feed
}

func (s *Server) detach(feed *Feed) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.feeds[feed.name] == feed {
		delete(s.feeds, feed.name)
	}
}

// refusal is an answer other than success.
type refusal struct {
	status  int
	message string
}

var (
	noCamera   = &refusal{http.StatusNotFound, "there is no camera of this name"}
	cameraDown = &refusal{http.StatusConflict, capture.ErrNoFrame.Error()}
	full       = &refusal{http.StatusServiceUnavailable, "too many are watching; close a preview and try again"}
	stopping   = &refusal{http.StatusServiceUnavailable, "Lintel is stopping"}
)

// handle runs a handler on the request's camera, and writes its refusal.
func (s *Server) handle(w http.ResponseWriter, r *http.Request, handler func(*Feed) *refusal) {
	w.Header().Set("Cache-Control", "no-store")
	s.mutex.Lock()
	feed := s.feeds[r.PathValue("camera")]
	s.mutex.Unlock()
	refused := noCamera
	if feed != nil {
		refused = handler(feed)
	}
	if refused == nil {
		return
	}
	if refused.status == http.StatusConflict || refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "2")
	}
	s.options.Fail(w, refused.status, refused.message)
}

// admit gives a viewer a place, until leave is called. ctx ends with their
// sign-in, the feed or the server.
func (s *Server) admit(r *http.Request, feed *Feed) (ctx context.Context, leave func(), refused *refusal) {
	signIn := s.options.Alive(r)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.viewers >= s.options.MaxViewers {
		return nil, nil, full
	}
	s.viewers++
	ctx, cancel := context.WithCancel(signIn)
	forget := context.AfterFunc(feed.ctx, cancel)
	return ctx, func() {
		forget()
		cancel()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.viewers--
	}, nil
}
