package web

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"lintel/agent/api"
	"lintel/agent/event"
)

// heartbeat keeps a quiet stream open through proxies, and finds a reader who has gone.
const heartbeat = 20 * time.Second

func (s *Server) followEvents(w http.ResponseWriter, r *http.Request) error {
	q, err := eventQuery(r)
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
	q, err := eventQuery(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="lintel-events.csv"`)
	out := &stream{w: w, kind: "text/csv; charset=utf-8"}
	// Excel reads UTF-8 only after this mark.
	_, err = fmt.Fprint(out, "\ufefftime,type,camera,name,person,score,live,reason,template,id\r\n")
	table := csv.NewWriter(out)
	table.UseCRLF = true
	for q.Limit = maxPage; err == nil; {
		var page api.Events
		page, err = api.FindEvents.Do(r.Context(), s.Service, q)
		for _, e := range page.Events {
			_ = table.Write(row(e.Event)) // Error keeps it
		}
		table.Flush()
		if err = errors.Join(err, table.Error(), r.Context().Err()); err == nil && page.Next == 0 {
			return nil
		}
		q.Before = page.Next
	}
	// A table that lacks its end must not pass for a whole one.
	panic(http.ErrAbortHandler)
}

func row(e event.Event) []string {
	var person event.Person
	var score, live, template string
	if e.Sighting != nil {
		score, live, template = strconv.FormatFloat(float64(e.Score), 'f', -1, 32), strconv.FormatFloat(float64(e.Live), 'f', -1, 32), e.Template
		if e.Person != nil {
			person = *e.Person
		}
	}
	if e.Fault != nil && !e.Active {
		e.Reason = e.Fault.Fault + " fault ended"
	}
	return []string{
		e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), string(e.Type), asText(e.Camera), asText(person.Name), person.ID,
		score, live, asText(e.Reason), template, e.ID,
	}
}

// asText keeps a spreadsheet from taking text for a formula. Some split a row at
// semicolons or tabs, whatever its quotes, so a cell may begin after one too.
func asText(text string) string {
	var safe strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || atStart && (unicode.IsSpace(r) || r == '"')
	}
	return safe.String()
}
