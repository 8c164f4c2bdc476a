package web

import (
	_ "embed"
	"net/http"
	"slices"
	"time"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/cameras"
	"lintel/agent/refusal"
)

//go:embed openapi.yaml
var contract []byte

// Routes lists the calls that openapi.yaml describes.
func (s *Server) Routes() []Route {
	view := func(pattern string, h http.HandlerFunc) Route {
		return Route{Pattern: pattern, Role: auth.Viewer, Handler: h}
	}
	return slices.Concat([]Route{
		{Pattern: "GET /healthz", Role: auth.Anyone, Handler: s.Health},
		{Pattern: "GET /metrics", Role: auth.Viewer, Handler: s.Metrics},
		view("GET /api/v1/openapi.yaml", serveContract),

		call(s, "POST /api/v1/welcome", api.Welcome, body, s.signedIn),
		call(s, "POST /api/v1/session", api.SignIn, bodyAnd(func(r *http.Request, l *auth.Login) { l.From = origin(r) }), s.signedIn),
		call(s, "GET /api/v1/session", api.WhoAmI, nothing, ok),
		call(s, "DELETE /api/v1/session", api.SignOut, nothing, s.signedOut),
		call(s, "PUT /api/v1/session/password", api.ChangePassword, body, done),
		call(s, "GET /api/v1/accounts", api.ListAccounts, nothing, ok),
		call(s, "POST /api/v1/accounts", api.AddAccount, body, created),
		call(s, "PATCH /api/v1/accounts/{account}", api.ChangeAccount, bodyAnd(func(r *http.Request, g *auth.Grant) { g.Name = r.PathValue("account") }), ok),
		call(s, "DELETE /api/v1/accounts/{account}", api.RemoveAccount, path("account"), done),
		call(s, "GET /api/v1/tokens", api.ListTokens, nothing, ok),
		call(s, "POST /api/v1/tokens", api.AddToken, body, created),
		call(s, "DELETE /api/v1/tokens/{token}", api.RevokeToken, path("token"), done),

		call(s, "GET /api/v1/people", api.PagePeople, peopleQuery, ok),
		upload(call(s, "POST /api/v1/people", api.EnrolPhotos, photos, ok)),
		call(s, "GET /api/v1/people/{person}", api.GetPerson, path("person"), ok),
		call(s, "PATCH /api/v1/people/{person}", api.RenamePerson, bodyAnd(func(r *http.Request, n *api.Renaming) { n.Person = r.PathValue("person") }), ok),
		call(s, "DELETE /api/v1/people/{person}", api.RemovePerson, path("person"), done),
		call(s, "GET /api/v1/people/{person}/crop", api.GetCrop, cropOf, picture),
		call(s, "GET /api/v1/people/{person}/templates/{template}/crop", api.GetCrop, cropOf, picture),
		call(s, "DELETE /api/v1/people/{person}/templates/{template}", api.RemoveTemplates, template, done),
		upload(call(s, "POST /api/v1/identify", api.Identify, files, ok)),
		upload(call(s, "POST /api/v1/verify", api.Verify, files, ok)),

		call(s, "GET /api/v1/events", api.FindEvents, s.eventQuery, ok),
		view("GET /api/v1/events/stream", handler(s.followEvents).ServeHTTP),
		view("GET /api/v1/events/export", handler(s.exportEvents).ServeHTTP),
		call(s, "GET /api/v1/events/verify", api.VerifyEvents, seal, ok),
		call(s, "GET /api/v1/events/{event}/crop", api.GetEventCrop, path("event"), picture),
		call(s, "GET /api/v1/changes", api.ListChanges, paging, ok),

		call(s, "GET /api/v1/cameras", api.ListCameras, nothing, ok),
		call(s, "POST /api/v1/cameras", api.AddCamera, body, created),
		call(s, "POST /api/v1/camera-test", api.TestCamera, body, ok),
		call(s, "PATCH /api/v1/cameras/{camera}", api.ChangeCamera, cameraEdit, ok),
		call(s, "DELETE /api/v1/cameras/{camera}", api.RemoveCamera, path("camera"), done),
		{Pattern: "POST /api/v1/cameras/{camera}/enrol", Role: api.EnrolFromCamera.Role, Handler: handler(s.enrolFromCamera)},
		view("POST /api/v1/cameras/{camera}/whep", s.Preview.WHEP),
		view("GET /api/v1/cameras/{camera}/whep", s.Preview.WHEP),
		view("OPTIONS /api/v1/cameras/{camera}/whep", s.Preview.WHEP),
		view("PATCH /api/v1/cameras/{camera}/whep/{session}", s.Preview.Session),
		view("DELETE /api/v1/cameras/{camera}/whep/{session}", s.Preview.Session),
		view("GET /api/v1/cameras/{camera}/mjpeg", s.Preview.MJPEG),
		view("GET /api/v1/cameras/{camera}/snapshot", s.Preview.Snapshot),
		view("GET /api/v1/cameras/{camera}/scenes", s.Preview.Scenes),

		call(s, "GET /api/v1/doors", api.ListDoors, nothing, ok),
		view("GET /api/v1/doors/stream", handler(s.followDoors).ServeHTTP),
		call(s, "POST /api/v1/doors/{door}/unlock", api.UnlockDoor, path("door"), ok),
		call(s, "POST /api/v1/doors/{door}/lock", api.LockDoor, path("door"), ok),
		call(s, "PUT /api/v1/doors/{door}/lockdown", api.BeginLockdown, path("door"), ok),
		call(s, "DELETE /api/v1/doors/{door}/lockdown", api.EndLockdown, path("door"), ok),
		call(s, "PUT /api/v1/lockdown", api.BeginLockdown, path("door"), ok),
		call(s, "DELETE /api/v1/lockdown", api.EndLockdown, path("door"), ok),

		call(s, "GET /api/v1/settings", api.GetSettings, nothing, ok),
		call(s, "PATCH /api/v1/settings", api.ChangeSettings, body, ok),
		call(s, "GET /api/v1/system", api.GetSystem, nothing, ok),
	}, s.accessRoutes(), s.privacyRoutes(), s.fleetRoutes(), s.updateRoutes())
}

// call is the route that reads an operation's input, does it, and writes its result.
func call[In, Out any](s *Server, pattern string, op api.Operation[In, Out], read reader[In], write writer) Route {
	return Route{Pattern: pattern, Role: op.Role, Handler: handler(func(w http.ResponseWriter, r *http.Request) error {
		in, err := read(r)
		if err != nil {
			return err
		}
		out, err := op.Do(r.Context(), s.Service, in)
		if err == nil {
			write(w, out)
		}
		return err
	})}
}

func upload(r Route) Route {
	r.Upload = true
	return r
}

func serveContract(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(contract)
}

func cropOf(r *http.Request) (api.CropOf, error) {
	return api.CropOf{Person: r.PathValue("person"), Template: r.PathValue("template")}, nil
}

func template(r *http.Request) (api.Templates, error) {
	return api.Templates{Person: r.PathValue("person"), IDs: []string{r.PathValue("template")}}, nil
}

func cameraEdit(r *http.Request) (cameras.Edit, error) {
	e, err := body[cameras.Edit](r)
	if err == nil && e.Name != "" && e.Name != r.PathValue("camera") {
		err = refusal.Invalid.Errorf("a camera keeps its name, which subscribers know it by; add another, and remove this one")
	}
	e.Name = r.PathValue("camera")
	return e, err
}

func (s *Server) signedIn(w http.ResponseWriter, out any) {
	ticket := out.(auth.Ticket)
	http.SetCookie(w, s.Site.cookie(ticket.Secret, int(time.Until(ticket.Expires).Seconds())))
	ok(w, ticket.Caller)
}

func (s *Server) signedOut(w http.ResponseWriter, out any) {
	http.SetCookie(w, s.Site.cookie("", -1))
	done(w, out)
}
