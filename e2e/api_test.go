package e2e

import (
	"bufio"
	"image/jpeg"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pion/webrtc/v4"
	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/face"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

const (
	visitorsName    = "=Zoë <b>Quux"
	camerasPassword = "hunter2-of-the-porch"
)

// One daemon is taken through every call of the OpenAPI file.
func TestTheAPIKeepsItsContract(t *testing.T) {
	s := newSite(t)
	s.configure("log_level: debug\n" + contractDoors)
	daemon := s.serve()
	c := s.signedInClient()
	camera := rtspcam.New(t, rtspcam.Options{User: "admin", Password: camerasPassword})
	camera.Loop(testkit.Clip(t, "again"))

	c.manageAccess()
	c.managePermits()
	c.enrolByUpload()
	c.addCamera(camera)
	c.watchPreview()
	match := c.enrolFromCamera()
	c.readTheSystem()
	c.refuseUpdates()
	c.removeWhatMatched(match)
	c.workDoors()
	c.tryASite()

	changes := c.expect(http.StatusOK, "GET /api/v1/changes?limit=100", nil)
	for action := range strings.FieldsSeq(`link.make link.use account.add account.change account.remove password.change token.add token.revoke
		person.enrol person.enrol_forced person.rename person.remove template.remove camera.add camera.change settings.change`) {
		require.Contains(t, changes, `"action":"`+action+`"`)
	}
	require.NotContains(t, changes, "Quux", "a removed person's name")
	require.Equal(t, auth.Command, run[api.Change](s, "changes", "--last", "100")[0].By.Kind)

	daemon.stop()
	s.requireNowhere(daemon.output(), "Quux", camerasPassword, ownersPassword, "/welcome/")
	daemon = s.serve()
	s.awaitFrames()
	require.Len(t, s.status().Cameras, 1, "the camera and its password are kept")
	c.url = s.status().Console
	c.expect(http.StatusOK, "POST /api/v1/session", object{"name": "owner", "password": ownersPassword})
	s.eventually("a frame is examined", func() bool {
		return strings.Contains(c.expect(http.StatusOK, "GET /metrics", nil), `frame_age_seconds_count{camera="porch"}`)
	})
	c.expect(http.StatusNoContent, "DELETE /api/v1/cameras/porch", nil)
	require.NotContains(t, c.expect(http.StatusOK, "GET /metrics", nil), "porch")
	require.Empty(t, daemon.children())
	c.expect(http.StatusNoContent, "DELETE /api/v1/session", nil)
	c.expect(http.StatusUnauthorized, "GET /api/v1/session", nil)
	require.Empty(t, c.untried)
}

func (c *apiClient) manageAccess() {
	require.Equal(c, auth.Admin, fetched[auth.Caller](c, "/session").Role)
	c.expect(http.StatusNoContent, "PUT /api/v1/session/password", object{"current": ownersPassword, "password": ownersPassword})
	account := answerOf[auth.Holder](c, http.StatusCreated, "POST /api/v1/accounts", object{"name": "guard", "role": "viewer", "password": "long enough"})
	c.expect(http.StatusOK, "PATCH /api/v1/accounts/"+account.ID, object{"role": "operator"})
	require.Equal(c, auth.Operator, fetched[api.Accounts](c, "/accounts").Accounts[0].Role)
	c.expect(http.StatusNoContent, "DELETE /api/v1/accounts/"+account.ID, nil)
	c.expect(http.StatusConflict, "DELETE /api/v1/accounts/owner", nil)
	token := answerOf[auth.NewToken](c, http.StatusCreated, "POST /api/v1/tokens", object{"name": "script", "role": "viewer"})
	require.NotContains(c, c.expect(http.StatusOK, "GET /api/v1/tokens", nil), token.Token)
	c.expect(http.StatusNoContent, "DELETE /api/v1/tokens/"+token.ID, nil)
}

func (c *apiClient) enrolByUpload() {
	b, other := c.dataset("clip_people/B/milk.jpg"), c.dataset("clip_people/C/book.jpg")
	both := testkit.FFmpeg(c.T, "both.jpg", "-filter_complex hstack", b, other)
	enrol := func(form ...string) []api.Enrolled {
		return answerOf[api.Results](c, http.StatusOK, "POST /api/v1/people", uploadForm(form)).Results
	}
	results := enrol("name", "B", "file", b, "file", b, "file", both, "file", other, "file", c.path("lintel.yaml"))
	for i, want := range []api.Outcome{api.Added, api.Already, api.Several, api.Doubt, api.Refused} {
		require.Equal(c, want, results[i].Outcome, results[i].Message)
	}
	require.Len(c, results[2].Faces, 2)
	require.Equal(c, api.Added, enrol("name", "C", "file", both, "face", "2")[0].Outcome)
	twin := enrol("name", "Twin", "file", other, "force", "true")[0]
	require.Contains(c, twin.Warning, `"C"`)
	c.expect(http.StatusConflict, "PATCH /api/v1/people/"+twin.Person.ID, object{"name": "C"})
	c.expect(http.StatusOK, "PATCH /api/v1/people/"+twin.Person.ID, object{"name": "Émile"})
	require.Equal(c, twin.Person.ID, fetched[gallery.Page](c, "/people?q=EMI").People[0].ID)
	c.expect(http.StatusNoContent, "DELETE /api/v1/people/"+twin.Person.ID, nil)

	person := "/people/" + results[0].Person.ID
	c.requireJPEG(person + "/crop")
	c.requireJPEG(person + "/templates/" + fetched[api.Person](c, person).Templates[0].ID + "/crop")
	faces := answerOf[api.Faces](c, http.StatusOK, "POST /api/v1/identify", uploadForm{"file", both}).Faces
	require.ElementsMatch(c, []string{"B", "C"}, []string{faces[0].Person.Name, faces[1].Person.Name})
	require.True(c, answerOf[api.Verdict](c, http.StatusOK, "POST /api/v1/verify", uploadForm{"file", b, "file", b}).Same)
	require.False(c, answerOf[api.Verdict](c, http.StatusOK, "POST /api/v1/verify", uploadForm{"file", b, "file", other}).Same)
	require.Contains(c, c.expect(http.StatusBadRequest, "POST /api/v1/verify", uploadForm{"file", b, "file", both}), "both.jpg: there are 2 faces")
	c.expect(http.StatusOK, "POST /api/v1/identify", uploadForm{"file", c.dataset("photos/same/48_megapixel.jpg")})
	vast := testkit.FFmpeg(c.T, "vast.png", "-vf scale=6000:5000:flags=neighbor,format=monob", b)
	c.expect(http.StatusRequestEntityTooLarge, "POST /api/v1/identify", uploadForm{"file", vast})
	require.Empty(c, c.journal(), "uploads cause no event")
}

func (c *apiClient) addCamera(camera *rtspcam.Camera) {
	test := func(body object) api.CameraTest {
		return answerOf[api.CameraTest](c, http.StatusOK, "POST /api/v1/camera-test", body)
	}
	porch := object{"name": "porch", "url": camera.URL(), "user": "admin", "password": "wrong"}
	require.EqualValues(c, "sign-in", test(porch).Step)
	porch["password"] = camerasPassword
	require.Equal(c, "large_enough", test(porch).Faces)
	c.expect(http.StatusBadRequest, "POST /api/v1/cameras", object{"name": "local", "url": "gst:videotestsrc"})
	require.EqualValues(c, "address", test(object{"url": testkit.Clip(c.T, "again")}).Step)

	require.True(c, answerOf[api.Settings](c, http.StatusOK, "PATCH /api/v1/settings", object{"stranger_crops": true}).StrangerCrops)
	require.NotContains(c, c.expect(http.StatusCreated, "POST /api/v1/cameras", porch), camerasPassword)
	var strangers []api.Event
	c.eventually("the stranger is unknown", func() bool {
		strangers = fetched[api.Events](c, "/events?type=unknown&camera=porch").Events
		return slices.ContainsFunc(strangers, func(e api.Event) bool { return e.Crop })
	})
	stranger := strangers[slices.IndexFunc(strangers, func(e api.Event) bool { return e.Crop })]
	c.requireJPEG("/events/" + stranger.ID + "/crop")
	c.expect(http.StatusOK, "PATCH /api/v1/settings", object{"stranger_crops": false})
	require.False(c, fetched[api.Settings](c, "/settings").StrangerCrops)
	c.expect(http.StatusNotFound, "GET /api/v1/events/"+stranger.ID+"/crop", nil)

	require.Equal(c, "too_small", test(object{"name": "porch", "min_face": 300}).Faces)
	before := fetched[api.Cameras](c, "/cameras").Cameras[0]
	after := answerOf[api.Camera](c, http.StatusOK, "PATCH /api/v1/cameras/porch", object{"url": before.URL, "zone": face.Zone{Right: 1, Bottom: 0.9}})
	require.True(c, after.HasPassword)
	require.GreaterOrEqual(c, after.Frames, before.Frames, "a new zone does not restart the stream")
}

func (c *apiClient) watchPreview() {
	const porch = "/api/v1/cameras/porch"
	c.requireJPEG("/cameras/porch/snapshot")
	c.open(http.StatusOK, "GET "+porch+"/mjpeg", nil)
	c.expect(http.StatusOK, "PATCH "+porch, object{"zone": face.Zone{Right: 0.1, Bottom: 0.1}})
	c.awaitLine(c.open(http.StatusOK, "GET "+porch+"/scenes", nil), string(face.OutsideZone))
	c.expect(http.StatusOK, "PATCH "+porch, object{"zone": face.Zone{}})
	c.expect(http.StatusNotFound, "GET /api/v1/cameras/absent/snapshot", nil)

	c.expect(http.StatusNoContent, "GET "+porch+"/whep", nil)
	require.Equal(c, "application/sdp", c.open(http.StatusOK, "OPTIONS "+porch+"/whep", nil).header.Get("Accept-Post"))

	// The offer has no candidates, so nothing connects.
	peer, err := webrtc.NewPeerConnection(webrtc.Configuration{})
	require.NoError(c, err)
	defer peer.Close()
	_, err = peer.AddTransceiverFromKind(webrtc.RTPCodecTypeVideo, webrtc.RTPTransceiverInit{Direction: webrtc.RTPTransceiverDirectionRecvonly})
	require.NoError(c, err)
	offer, err := peer.CreateOffer(nil)
	require.NoError(c, err)
	answer := c.open(http.StatusCreated, "POST "+porch+"/whep", rawBody{"application/sdp", offer.SDP})
	session := porch + "/whep/" + filepath.Base(answer.header.Get("Location"))
	c.ifMatch = answer.header.Get("ETag")
	c.expect(http.StatusNoContent, "PATCH "+session, rawBody{"application/trickle-ice-sdpfrag", "a=end-of-candidates\r\n"})

	c.expect(http.StatusOK, "DELETE "+session, nil)
}

func (c *apiClient) enrolFromCamera() api.Event {
	matches := c.open(http.StatusOK, "GET /api/v1/events/stream?type=match", nil)
	c.expect(http.StatusNotFound, "POST /api/v1/cameras/absent/enrol", object{"name": visitorsName})
	lines := c.expect(http.StatusOK, "POST /api/v1/cameras/porch/enrol", object{"name": visitorsName})
	for line := range strings.Lines(lines) {
		c.conforms("Guidance", line)
	}
	guidance := decode[api.Guidance](c, lines)
	require.NotEmpty(c, guidance[0].Advice)
	require.Equal(c, api.Added, guidance[len(guidance)-1].Result.Outcome, lines)

	message := strings.TrimPrefix(c.awaitLine(matches, "data: "), "data: ")
	c.conforms("Event", message)
	match := decode[api.Event](c, message)[0]
	require.Equal(c, visitorsName, match.Person.Name)
	require.True(c, match.Crop)
	c.requireJPEG("/events/" + match.ID + "/crop")
	require.Contains(c, c.expect(http.StatusOK, "GET /api/v1/events/export?person="+match.Person.ID, nil), ",'"+visitorsName+",")
	return match
}

func (c *apiClient) readTheSystem() {
	c.expect(http.StatusOK, "GET /healthz", nil)
	require.Contains(c, c.expect(http.StatusOK, "GET /api/v1/openapi.yaml", nil), "openapi: ")
	system := fetched[api.System](c, "/system")
	require.True(c, system.Broker.Connected)
	require.Equal(c, "detect", system.Stages[0].Stage)
	require.Positive(c, system.Stages[0].Milliseconds)
	metrics := c.expect(http.StatusOK, "GET /metrics", nil)
	for series := range strings.FieldsSeq(`stage_seconds_count{model="pfld",stage="landmarks"} frame_age_seconds_count{camera="porch"}
		frames_dropped_total{camera="porch"} events_total{camera="porch",type="match"} journal_depth`) {
		require.Contains(c, metrics, "\nlintel_"+series+" ")
	}
	require.NotContains(c, metrics, "Quux")
}

func (c *apiClient) removeWhatMatched(match api.Event) {
	person := "/api/v1/people/" + match.Person.ID
	c.expect(http.StatusNoContent, "DELETE "+person+"/templates/"+match.Template, nil)
	c.expect(http.StatusNotFound, "GET "+person+"/templates/"+match.Template+"/crop", nil)
	c.expect(http.StatusNoContent, "DELETE "+person, nil)
	c.expect(http.StatusNotFound, "GET "+person, nil)
	c.expect(http.StatusNotFound, "GET /api/v1/events/"+match.ID+"/crop", nil)
	left := fetched[api.Events](c, "/events?person="+match.Person.ID).Events[0]
	require.Equal(c, event.Person{ID: match.Person.ID}, *left.Person)
	require.False(c, left.Crop)
}

func (c *apiClient) awaitLine(stream reply, text string) string {
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return lines.Text()
		}
	}
	require.FailNow(c, "the stream ended", "without %q: %v", text, lines.Err())
	return ""
}

func (c *apiClient) requireJPEG(path string) {
	_, err := jpeg.Decode(c.open(http.StatusOK, "GET /api/v1"+path, nil))
	require.NoError(c, err, path)
}

// requireNowhere looks for secrets in a log and in the data folder.
func (s *site) requireNowhere(log string, secrets ...string) {
	texts := map[string]string{"the log": log}
	require.NoError(s, filepath.WalkDir(s.path("data"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(file)
		texts[file] = string(content)
		return err
	}))
	for place, text := range texts {
		for _, secret := range secrets {
			require.False(s, strings.Contains(text, secret), "%s holds %q", place, secret)
		}
	}
}

func TestSavingACamerasSettingsKeepsTheVisit(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("B")
	camera := rtspcam.New(t, rtspcam.Options{})
	camera.Loop(testkit.Clip(t, "milk"))
	s.serve()
	c := s.signedInClient()
	c.expect(http.StatusCreated, "POST /api/v1/cameras", object{"name": "porch", "url": camera.URL()})
	s.eventually("B is matched", func() bool { return len(matched(s.journal())) > 0 })

	// The source is sent back unchanged, as the console's form does.
	c.expect(http.StatusOK, "PATCH /api/v1/cameras/porch", object{
		"url": camera.URL(), "user": "", "zone": face.Zone{Right: 1, Bottom: 0.9}, "min_face": 40, "night_match": true,
	})
	scenes := c.open(http.StatusOK, "GET /api/v1/cameras/porch/scenes", nil)
	for range 10 {
		c.awaitLine(scenes, `"name":"B"`)
	}
	require.Equal(t, []string{"B"}, matched(s.journal()))
}

func TestAServiceLeadsItsUserToTheLinkWithoutLoggingIt(t *testing.T) {
	s := newSite(t)
	require.Contains(t, s.try("sign-in", "--json").stderr, "No daemon serves "+s.path("data"))
	daemon := s.serve()
	s.eventually("the log names the command", func() bool { return strings.Contains(daemon.output(), "`lintel sign-in`") })
	require.NotContains(t, daemon.output(), "/welcome/")
	link := s.try("sign-in")
	require.Contains(t, link.stdout, s.status().Console+"/#/welcome/")
	require.Contains(t, link.stdout, "--listen", "a phone cannot open a link to loopback")
	require.Empty(t, link.stderr)
}

func TestAccessIsManagedWithoutADaemon(t *testing.T) {
	s := bareSite(t)
	withPassword := func(args ...string) {
		c := s.command(args...)
		c.Stdin = strings.NewReader(ownersPassword + "\n")
		output, err := c.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	withPassword("accounts", "add", "guard")
	withPassword("accounts", "password", "guard")
	require.Equal(t, auth.Operator, run[auth.Holder](s, "accounts", "role", "guard", "operator")[0].Role)
	require.Contains(t, s.try("accounts", "add", "other").stderr, "no password was given")
	require.Equal(t, 2, s.try("tokens", "add", "script", "--role", "root").status)
	token := run[auth.NewToken](s, "tokens", "add", "script")[0]
	require.Equal(t, []auth.Holder{token.Holder}, run[auth.Holder](s, "tokens", "list"))
	link := run[struct{ Code string }](s, "sign-in")[0]
	s.requireNowhere(s.try("changes").stdout, token.Token, link.Code, ownersPassword)

	run[auth.Holder](s, "tokens", "revoke", "script")
	run[auth.Holder](s, "accounts", "remove", "guard")
	require.Empty(t, run[auth.Holder](s, "accounts", "list"))
	require.Len(t, run[api.Change](s, "changes"), 7)
}

func TestATakenPortStopsTheDaemonOnlyIfItWasChosen(t *testing.T) {
	s := newSite(t)
	// If this fails, the port is taken all the same.
	if taken, err := net.Listen("tcp", config.UsualListen); err == nil {
		defer taken.Close()
	}
	require.Contains(t, s.try("serve", "--listen", config.UsualListen).stderr, "choose another address with --listen")

	s.lay("lintel.yaml", "broker: {listen: '127.0.0.1:0'}\nconsole: {webrtc_listen: '127.0.0.1:0'}")
	daemon := s.serve()
	require.Contains(t, daemon.output(), "the usual port is taken")
	require.Contains(t, s.status().Console, "http://127.0.0.1:")
	s.signedInClient()
}
