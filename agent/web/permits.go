package web

import (
	"io"
	"net/http"
	"strings"

	"lintel/agent/access"
	"lintel/agent/access/roster"
	"lintel/agent/api"
)

// accessRoutes are the calls on who may enter.
func (s *Server) accessRoutes() []Route {
	group := bodyAnd(func(r *http.Request, g *access.Group) { g.ID = r.PathValue("group") })
	rule := bodyAnd(func(r *http.Request, rule *access.Rule) { rule.ID = r.PathValue("rule") })
	holiday := bodyAnd(func(r *http.Request, h *access.Holiday) { h.ID = r.PathValue("holiday") })
	return []Route{
		call(s, "GET /api/v1/access", api.GetPolicy, nothing, ok),
		call(s, "POST /api/v1/access/groups", api.SetGroup, group, created),
		call(s, "PUT /api/v1/access/groups/{group}", api.SetGroup, group, ok),
		call(s, "DELETE /api/v1/access/groups/{group}", api.RemoveGroup, path("group"), done),
		call(s, "POST /api/v1/access/rules", api.SetRule, rule, created),
		call(s, "PUT /api/v1/access/rules/{rule}", api.SetRule, rule, ok),
		call(s, "DELETE /api/v1/access/rules/{rule}", api.RemoveRule, path("rule"), done),
		call(s, "POST /api/v1/access/holidays", api.SetHoliday, holiday, created),
		call(s, "PUT /api/v1/access/holidays/{holiday}", api.SetHoliday, holiday, ok),
		call(s, "DELETE /api/v1/access/holidays/{holiday}", api.RemoveHoliday, path("holiday"), done),
		call(s, "POST /api/v1/access/people", api.AddHolder, body, created),
		call(s, "DELETE /api/v1/access/lock-outs", api.EndLockOuts, nothing, done),
		upload(call(s, "POST /api/v1/access/import", api.Import, sheet, ok)),
		call(s, "GET /api/v1/access/export", api.Export, nothing, peopleFile),

		call(s, "GET /api/v1/people/{person}/permit", api.GetPermit, path("person"), ok),
		call(s, "PATCH /api/v1/people/{person}/permit", api.EditPermit, bodyAnd(func(r *http.Request, e *access.Edit) { e.Person = r.PathValue("person") }), ok),
		call(s, "PUT /api/v1/people/{person}/pin", api.SetPIN, bodyAnd(func(r *http.Request, p *api.PIN) { p.Person = r.PathValue("person") }), ok),
		call(s, "DELETE /api/v1/people/{person}/pin", api.ClearPIN, path("person"), done),
		call(s, "GET /api/v1/people/{person}/explain", api.Explain, question, ok),

		call(s, "GET /api/v1/clock", api.GetClock, nothing, ok),
		call(s, "POST /api/v1/clock/confirm", api.ConfirmClock, body, ok),
	}
}

func question(r *http.Request) (access.Question, error) {
	q := Query(r)
	at := q.Get("at")
	if strings.Count(at, ":") == 3 { // the + of an offset that was not escaped arrives as a space
		at = strings.ReplaceAll(at, " ", "+")
	}
	return access.Question{Person: r.PathValue("person"), Door: q.Get("door"), At: at}, q.Err
}

func sheet(r *http.Request) (api.Sheet, error) {
	q := Query(r)
	s := api.Sheet{File: roster.File{Encoding: q.Get("encoding"), Dates: q.Get("dates"), Columns: q.Values["column"]}, DryRun: q.flag("dry_run")}
	// A misspelt dry_run must not make the import real.
	for key, values := range q.Values {
		if key != "encoding" && key != "dates" && key != "column" && (key != "dry_run" || values[0] == "") {
			q.mistake("the query takes dry_run=true, encoding, dates and column, and not %.40q", key)
		}
	}
	if q.Err != nil {
		return s, q.Err
	}
	var err error
	s.Content, err = io.ReadAll(io.LimitReader(r.Body, roster.MaxSize+1))
	return s, unreadable("CSV file", err)
}

func peopleFile(w http.ResponseWriter, out any) {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="people.csv"`)
	_, _ = w.Write(out.(api.CSV))
}
