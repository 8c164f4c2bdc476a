package api

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net/http"

	"lintel/agent/event"
	"lintel/agent/journal"
)

// ErrLostDaemon means that the daemon stopped in the middle of its answer.
var ErrLostDaemon = errors.New("lost the daemon")

// streamed is an event, or else the stream's end, so that one cut short is known for it.
type streamed struct {
	Event      *event.Event
	Failure    string
	Incomplete bool
}

func (s *Service) streamEvents(w http.ResponseWriter, r *http.Request) {
	var which journal.Selection
	if !readRequest(w, r, &which) {
		return
	}
	stream, control := gob.NewEncoder(w), http.NewResponseController(w)
	_ = control.Flush()
	next := &streamed{Event: new(event.Event)} // one for all, to spare garbage
	err := s.EachEvent(r.Context(), which, func(e event.Event) error {
		*next.Event = e
		if err := stream.Encode(next); err != nil || !which.Follow {
			return err
		}
		return control.Flush()
	})
	end := streamed{Incomplete: errors.Is(err, journal.ErrIncomplete)}
	if err != nil {
		end.Failure = err.Error()
	}
	if r.Context().Err() == nil {
		_ = stream.Encode(end) // the caller has gone
	}
}

// EachEvent is the Service's, wherever that is.
func (c *Client) EachEvent(ctx context.Context, which journal.Selection, fn func(event.Event) error) error {
	if c.Local != nil {
		return c.Local.EachEvent(asOwnUser(ctx), which, fn)
	}
	var request bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(which); err != nil {
		return err
	}
	return c.post(ctx, "events", &request, func(stream *gob.Decoder) error {
		for {
			var next streamed
			switch err := stream.Decode(&next); {
			case err != nil:
				return fmt.Errorf("%w: %w", ErrLostDaemon, err)
			case next.Incomplete:
				return journal.ErrIncomplete
			case next.Failure != "":
				return errors.New(next.Failure)
			case next.Event == nil:
				return nil
			}
			if err := fn(*next.Event); err != nil {
				return err
			}
		}
	})
}
