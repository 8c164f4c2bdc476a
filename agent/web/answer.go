package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"lintel/agent/api"
	"lintel/agent/refusal"
)

// writeTime is how long a reader of a stream may keep one message waiting.
const writeTime = 30 * time.Second

var statuses = map[refusal.Kind]int{
	refusal.Invalid:     http.StatusBadRequest,
	refusal.SignedOut:   http.StatusUnauthorized,
	refusal.Forbidden:   http.StatusForbidden,
	refusal.NotFound:    http.StatusNotFound,
	refusal.Conflict:    http.StatusConflict,
	refusal.TooLarge:    http.StatusRequestEntityTooLarge,
	refusal.TooMany:     http.StatusTooManyRequests,
	refusal.Unavailable: http.StatusServiceUnavailable,
	refusal.Failed:      http.StatusInternalServerError,
}

type failure struct {
	Error   refusal.Kind `json:"error"`
	Message string       `json:"message"`
}

// Status is the HTTP status of an error.
func Status(err error) int { return statuses[refusal.KindOf(err)] }

// Fail answers with an error.
func Fail(w http.ResponseWriter, err error) {
	switch refusal.KindOf(err) {
	case refusal.SignedOut:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case refusal.TooMany:
		w.Header().Set("Retry-After", "30")
	}
	WriteJSON(w, Status(err), failure{refusal.KindOf(err), err.Error()})
}

// FailWith is Fail for a protocol that sets the status.
func FailWith(w http.ResponseWriter, status int, message string) {
	kind := refusal.Invalid
	for k, s := range statuses {
		if s == status {
			kind = k
		}
	}
	WriteJSON(w, status, failure{kind, message})
}

// WriteJSON answers with a value.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the caller has gone
}

// WriteJPEG answers with a picture.
func WriteJPEG(w http.ResponseWriter, picture api.JPEG) {
	w.Header().Set("Content-Type", "image/jpeg")
	_, _ = w.Write(picture)
}

// handler returns an error only if it has not begun to answer.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		Fail(w, err)
	}
}

// A writer answers with an operation's result.
type writer func(w http.ResponseWriter, out any)

func ok(w http.ResponseWriter, out any)      { WriteJSON(w, http.StatusOK, out) }
func created(w http.ResponseWriter, out any) { WriteJSON(w, http.StatusCreated, out) }
func done(w http.ResponseWriter, _ any)      { w.WriteHeader(http.StatusNoContent) }
func picture(w http.ResponseWriter, out any) { WriteJPEG(w, out.(api.JPEG)) }

// stream is an answer that is sent piece by piece.
type stream struct {
	w     http.ResponseWriter
	kind  string
	begun bool
}

func (s *stream) Write(piece []byte) (int, error) {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", s.kind)
		s.w.Header().Set("X-Accel-Buffering", "no") // for nginx
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTime))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	n, err := s.w.Write(piece)
	if err != nil {
		return n, err
	}
	return n, control.Flush()
}

// send writes a value's JSON in the place of the format's %s.
func (s *stream) send(format string, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(s, format, text)
	}
	return err
}
