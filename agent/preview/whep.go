package preview

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"regexp"
)

const (
	sdpType      = "application/sdp"
	fragmentType = "application/trickle-ice-sdpfrag"
	maxOffer     = 64 << 10
)

var (
	wrongMethod = &refusal{http.StatusMethodNotAllowed, "WHEP has no use for this method here"}
	iceUser     = regexp.MustCompile(`(?m)^a=ice-ufrag:(\S+)`)
)

// WHEP is a camera's endpoint: POST takes an offer and starts a session.
func (s *Server) WHEP(w http.ResponseWriter, r *http.Request) {
	s.handle(w, r, func(feed *Feed) *refusal {
		switch r.Method {
		case http.MethodPost:
			return s.post(w, r, feed)
		case http.MethodOptions:
			w.Header().Set("Accept-Post", sdpType)
		case http.MethodHead:
			w.Header().Set("Content-Type", sdpType)
		case http.MethodGet:
			w.WriteHeader(http.StatusNoContent)
		default:
			return wrongMethod
		}
		return nil
	})
}

func (s *Server) post(w http.ResponseWriter, r *http.Request, feed *Feed) *refusal {
	offer, refused := readBody(w, r, sdpType)
	if refused != nil {
		return refused
	}
	if !feed.camera.Live() {
		return cameraDown
	}
	ctx, leave, refused := s.admit(r, feed)
	if refused != nil {
		return refused
	}
	session := newSession(ctx, feed, offer)
	answer, refused := session.negotiate(s.port, offer)
	if refused == nil {
		refused = s.start(session, leave)
	}
	if refused != nil {
		session.close()
		leave()
		return refused
	}
	w.Header().Set("Content-Type", sdpType)
	w.Header().Set("Location", path.Join(r.URL.EscapedPath(), session.id))
	w.Header().Set("ETag", session.tag())
	w.Header().Set("Accept-Patch", fragmentType)
	w.WriteHeader(http.StatusCreated)
	_, _ = io.WriteString(w, withCandidates(answer, r, s.port.address))
	return nil
}

func (s *Server) start(session *session, leave func()) *refusal {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() != nil {
		return stopping
	}
	s.sessions[session.id] = session
	s.running.Go(func() {
		defer leave()
		session.run()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.sessions, session.id)
	})
	return nil
}

// Session ends a session on DELETE, and takes trickled candidates on PATCH.
func (s *Server) Session(w http.ResponseWriter, r *http.Request) {
	s.handle(w, r, func(feed *Feed) *refusal {
		s.mutex.Lock()
		session := s.sessions[r.PathValue("session")]
		s.mutex.Unlock()
		if session == nil || session.feed != feed || session.ctx.Err() != nil {
			return &refusal{http.StatusNotFound, "there is no such session; it may have ended"}
		}
		switch r.Method {
		case http.MethodDelete:
			session.stop()
			return nil
		case http.MethodPatch:
			return trickle(w, r, session)
		}
		return wrongMethod
	})
}

// trickle drops the candidates, for the reason that withoutCandidates gives.
func trickle(w http.ResponseWriter, r *http.Request, session *session) *refusal {
	fragment, refused := readBody(w, r, fragmentType)
	tag, user := r.Header.Get("If-Match"), iceUserOf(fragment)
	switch {
	case refused != nil:
		return refused
	case tag == "":
		return &refusal{http.StatusPreconditionRequired, "send the session's ETag as If-Match"}
	case tag != session.tag() && tag != "*" && tag != `"*"`:
		return &refusal{http.StatusPreconditionFailed, "If-Match is not this session's ETag"}
	case user != "" && user != session.iceUser:
		return &refusal{http.StatusUnprocessableEntity, "ICE cannot be restarted; start a new session"}
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func iceUserOf(sdp string) string {
	if found := iceUser.FindStringSubmatch(sdp); found != nil {
		return found[1]
	}
	return ""
}

func readBody(w http.ResponseWriter, r *http.Request, wantedType string) (string, *refusal) {
	if given, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); given != wantedType {
		return "", &refusal{http.StatusUnsupportedMediaType, "the Content-Type must be " + wantedType}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxOffer))
	if errors.As(err, new(*http.MaxBytesError)) {
		return "", &refusal{http.StatusRequestEntityTooLarge, "the body is past the limit of 64 KB"}
	} else if err != nil {
		return "", &refusal{http.StatusBadRequest, "the body was cut short"}
	}
	return string(body), nil
}
