package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
)

const twoIdleDoors = "time_zone: Pacific/Auckland\ndoors: [{name: front, asks: any, shadow: true}, {name: lab, asks: any, shadow: true}]\n"

// explain gives the rule or the reason for Ada.
func (s *site) explain(door, at string) string {
	e := run[access.Explanation](s, "access", "explain", "Ada", "--door", door, "--at", at)[0]
	return e.Rule + string(e.Reason)
}

func TestWhoMayEnterByCommand(t *testing.T) {
	s := newSite(t)
	s.configure(twoIdleDoors)
	photo := s.glob("clip_people/A/*")[0]
	require.Contains(t, s.try("enroll", "Ada", photo, "--door", "frnt").stderr, "has front, lab")
	require.Empty(t, run[object](s, "people", "list"))
	run[fileResult](s, "enroll", "Ada", photo)
	require.Equal(t, "no_rule", s.explain("lab", ""))
	run[fileResult](s, "enroll", "Ada", photo, "--door", "lab")
	require.Equal(t, "personal", s.explain("lab", ""))

	run[object](s, "access", "group", "add", "Staff")
	run[object](s, "access", "rule", "add", "office", "--group", "Staff", "--door", "front", "--hours", "mon-fri 08:00-18:00")
	run[object](s, "access", "holiday", "add", "Waitangi", "2020-02-06", "--yearly")
	run[object](s, "people", "set", "Ada", "--group", "Staff", "--card", "212:7041", "--until", "2030-12-31")
	require.True(t, run[api.Clock](s, "clock", "confirm")[0].Trusted)

	daemon := s.serve()
	require.Empty(t, s.status().Faults, "the confirmation outlives the command")
	for at, want := range map[string]string{
		"2030-02-04T19:00:00Z": "office", "2030-02-05 18:00": "out_of_hours", "2030-02-06 12:00": "holiday", "2031-01-02 12:00": "expired",
	} {
		require.Equal(t, want, s.explain("front", at), at)
	}
	run[object](s, "people", "suspend", "Ada")
	require.Equal(t, "suspended", s.explain("lab", ""))
	run[object](s, "people", "resume", "Ada")
	run[object](s, "people", "set", "Ada", "--until", "")
	require.Equal(t, "office", s.explain("front", "2031-01-02 12:00"))
	pin := s.command("people", "pin", "Ada")
	pin.Stdin = strings.NewReader("73920461\n")
	require.NoError(t, pin.Run())
	require.Equal(t, access.PINAlone, run[access.Standing](s, "people", "show", "Ada")[0].PIN)

	sheet := s.try("people", "export").stdout
	s.lay("people.csv", sheet+"Bob,Staff,,13900673,,,\n")
	refused := s.try("people", "import", s.path("people.csv"))
	require.Equal(t, 1, refused.status)
	require.Contains(t, refused.stderr, "line 3: the person on line 2 has the same card")
	run[object](s, "people", "remove", "Ada")
	run[object](s, "people", "add", "Bob", "--card", "13900673")

	changes := s.try("changes").stdout
	daemon.stop()
	s.requireNowhere(daemon.output()+changes, "212:7041", "13900673", "73920461")
}

// managePermits needs a door named front, and leaves nobody behind.
func (c *apiClient) managePermits() {
	group := answerOf[access.Group](c, http.StatusCreated, "POST /api/v1/access/groups", object{"name": "Crew"})
	c.expect(http.StatusOK, "PUT /api/v1/access/groups/"+group.ID, object{"name": "Staff"})
	rule := object{"name": "office", "group": "Staff", "doors": []string{"front"}, "hours": "9 to 5"}
	require.Contains(c, c.expect(http.StatusBadRequest, "POST /api/v1/access/rules", rule), "neither days nor hours")
	rule["hours"] = "always"
	c.expect(http.StatusCreated, "POST /api/v1/access/rules", rule)
	c.expect(http.StatusConflict, "POST /api/v1/access/rules", rule)
	rule["hours"] = "mon-fri 08:00-18:00"
	c.expect(http.StatusOK, "PUT /api/v1/access/rules/office", rule)
	c.expect(http.StatusCreated, "POST /api/v1/access/holidays", object{"name": "Closed", "from": "2030-12-24"})
	c.expect(http.StatusOK, "PUT /api/v1/access/holidays/Closed", object{"name": "Closed", "from": "2030-12-24", "until": "2030-12-26"})

	c.expect(http.StatusConflict, "POST /api/v1/clock/confirm", object{"time": time.Now().Add(time.Hour)})
	c.expect(http.StatusOK, "POST /api/v1/clock/confirm", object{"time": time.Now()})
	require.True(c, fetched[api.Clock](c, "/clock").Trusted)

	added := answerOf[access.Standing](c, http.StatusCreated, "POST /api/v1/access/people", object{"name": "Quux", "permit": object{"cards": []string{"12:3456"}}})
	person := "/people/" + added.Person.ID
	sheet := rawBody{"text/csv", "Name;Gruppe\r\nQuux;Staff\r\n"}
	c.expect(http.StatusBadRequest, "POST /api/v1/access/import?column=Gruppe=groups&dry-run=true", sheet)
	for members, dry := range []bool{true, false} {
		done := answerOf[access.Imported](c, http.StatusOK, fmt.Sprint("POST /api/v1/access/import?column=Gruppe=groups&dry_run=", dry), sheet)
		require.Equal(c, 1, done.Changed)
		require.Equal(c, members, fetched[api.Policy](c, "/access").Groups[0].Members)
	}
	require.Contains(c, c.expect(http.StatusOK, "GET /api/v1/access/export", nil), "Quux,Staff,,'12:3456")
	require.Equal(c, access.OnHoliday, fetched[access.Explanation](c, person+"/explain?door=front&at=2030-12-26T12:00").Reason)
	c.expect(http.StatusOK, "PATCH /api/v1"+person+"/permit", object{"add": object{"doors": []string{"front"}}})
	require.True(c, fetched[access.Explanation](c, person+"/explain?door=front").Granted)

	c.managePrivacy()
	c.expect(http.StatusBadRequest, "PUT /api/v1"+person+"/pin", object{"pin": ""})
	require.Len(c, answerOf[access.NewPIN](c, http.StatusOK, "PUT /api/v1"+person+"/pin", object{"draw": true}).Drawn, 6)
	c.expect(http.StatusNoContent, "DELETE /api/v1"+person+"/pin", nil)
	require.Equal(c, access.PINNone, fetched[access.Standing](c, person+"/permit").PIN)
	for _, path := range []string{"/access/lock-outs", "/access/holidays/Closed", "/access/rules/office", "/access/groups/Staff", person} {
		c.expect(http.StatusNoContent, "DELETE /api/v1"+path, nil)
	}
}

func TestARuleForARenamedDoorIsPointedOut(t *testing.T) {
	s := newSite(t)
	s.configure(twoIdleDoors)
	run[object](s, "access", "group", "add", "Staff")
	run[object](s, "access", "rule", "add", "office", "--group", "Staff", "--door", "front,lab", "--hours", "always")
	require.Empty(t, s.try("access", "list").stderr)
	s.configure(strings.Replace(twoIdleDoors, "front", "main", 1))
	require.Contains(t, s.try("access", "list").stderr, "the rule office names the door front, which is no longer")
}

func TestExplainNotesALockdown(t *testing.T) {
	s := bareSite(t)
	s.configure("doors: [{name: front, asks: any}, {name: back, asks: any}, {name: lab, asks: any}]\n")
	run[any](s, "people", "add", "Ada", "--door", "front,back")
	note := func(door string) string {
		return run[access.Explanation](s, "access", "explain", "Ada", "--door", door)[0].Note
	}
	run[any](s, "door", "lockdown")
	run[any](s, "door", "end-lockdown", "back")
	require.Contains(t, note("front"), "lockdown")
	require.Empty(t, note("back"))
	require.Empty(t, note("lab"), "she is refused there anyway")
}

func TestAListOfSeveralPagesHasEveryoneOnce(t *testing.T) {
	s, names := newSite(t), make([]string, 4000)
	for i := range names {
		names[i] = fmt.Sprintf("Guest %04d", i)
	}
	s.lay("people.csv", "name\n"+strings.Join(names, "\n"))
	run[access.Imported](s, "people", "import", s.path("people.csv"))
	var listed []string
	for _, p := range run[struct{ Name string }](s, "people", "list") {
		listed = append(listed, p.Name)
	}
	require.Equal(t, names, listed)
}
