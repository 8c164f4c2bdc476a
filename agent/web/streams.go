package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/agent/refusal"
)

// heartbeat keeps a quiet stream open through proxies, and finds a reader who has gone.
const heartbeat = 20 * time.Second

func (s *Server) followEvents(w http.ResponseWriter, r *http.Request) error {
	q, err := s.resolvedQuery(r)
	if err != nil {
		return err
	}
	// The place is taken first, so that nothing after the answer's headers is missed.
	events, out := s.Service.Journal.FromNow(), &stream{w: w, kind: "text/event-stream"}
	for _, err = fmt.Fprint(out, "retry: 2000\n\n"); err == nil && r.Context().Err() == nil; {
		quiet, cancel := context.WithTimeout(r.Context(), heartbeat)
		item, silence := events.Next(quiet)
		cancel()
		if silence == nil && q.Allows(item.Event) {
			err = out.send("data: %s\n\n", s.Service.WithCrop(item.Event))
		} else {
			_, err = fmt.Fprint(out, ":\n\n")
		}
	}
	return nil
}

func (s *Server) enrolFromCamera(w http.ResponseWriter, r *http.Request) error {
	sitting, err := body[api.Sitting](r)
	if err != nil {
		return err
	}
	out := &stream{w: w, kind: "application/x-ndjson"}
	sitting.Camera, sitting.Guide = r.PathValue("camera"), func(g api.Guidance) error { return out.send("%s\n", g) }
	end, err := api.EnrolFromCamera.Do(r.Context(), s.Service, sitting)
	if err != nil && !out.begun {
		return err
	} else if err != nil {
		end.Result = &api.Enrolled{Outcome: api.Refused, Message: err.Error()}
	}
	_ = sitting.Guide(end)
	return nil
}

func (s *Server) exportEvents(w http.ResponseWriter, r *http.Request) error {
	q, err := s.resolvedQuery(r)
	format, wrong := journal.ParseFormat(cmp.Or(r.URL.Query().Get("format"), "csv"))
	if err := cmp.Or(err, refusal.Invalid.Mark(wrong)); err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="lintel-events.`+string(format)+`"`)
	w.Header().Set("Content-Type", format.MediaType())
	err = journal.Export(&stream{w: w, kind: format.MediaType()}, format, func(write func(event.Event) error) error {
		return s.Service.EachEvent(r.Context(), journal.Selection{Filter: q.Filter, Last: journal.All}, write)
	})
	if err != nil && !errors.Is(err, journal.ErrIncomplete) {
		// A table that lacks its end must not pass for a whole one.
		panic(http.ErrAbortHandler)
	}
	return nil
}

// resolvedQuery refuses an unknown name before a stream begins.
func (s *Server) resolvedQuery(r *http.Request) (api.EventQuery, error) {
	q, err := s.eventQuery(r)
	if err == nil {
		err = s.Service.Resolve(&q.Filter)
	}
	return q, err
}
