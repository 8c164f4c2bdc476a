package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/doctor"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/rtspcam"
)

// report is the doctor's findings, by their check and what it is of.
type report map[string]doctor.Finding

// readReport also requires what holds of every report.
func readReport(t *testing.T, o outcome) report {
	t.Helper()
	findings, status := report{}, 0
	for _, f := range decode[doctor.Finding](t, o.stdout) {
		findings[strings.TrimSpace(f.Check+" "+f.Of)] = f
		require.Equal(t, f.Result == doctor.Failed || f.Result == doctor.Warning, f.Remedy != "", f)
		if f.Result == doctor.Failed {
			status = 1
		}
	}
	require.Equal(t, status, o.status, o)
	require.NotContains(t, o.stdout+o.stderr, "hush")
	return findings
}

func (s *site) doctor(args ...string) report {
	s.Helper()
	return readReport(s.T, s.try(append([]string{"doctor", "--json"}, args...)...))
}

func (r report) says(t *testing.T, check string, result doctor.Result, words string) {
	t.Helper()
	require.Equal(t, result, r[check].Result, "%s: %+v", check, r[check])
	require.Contains(t, r[check].Detail+"; "+r[check].Remedy, words, check)
}

// portrait is a camera that shows someone standing still.
func (s *site) portrait(filter string) string {
	return testkit.FFmpeg(s.T, "a.mp4", "-vf trim=end_frame=1,loop=29:1,setpts=N/15/TB,"+filter+" -r 15 -preset ultrafast", testkit.Clip(s.T, "yes"))
}

func TestDoctorJudgesTheSameWithAndWithoutTheDaemon(t *testing.T) {
	s := newSite(t)
	mosquitto := mqtttest.StartMosquitto(t, mqtttest.Config{User: "lintel", Password: "hush-broker"})
	camera := rtspcam.New(t, rtspcam.Options{User: "admin", Password: "hush-camera"})
	camera.Loop(s.portrait("null"))
	login := func(password string) string { return strings.Replace(camera.URL(), "://", "://admin:"+password+"@", 1) }
	s.configure(fmt.Sprintf(`mqtt: {url: %q, user: lintel, password: hush-broker}
cameras:
  - {name: good, url: %q}
  - {name: locked, url: %q}
  - {name: far, url: %q, min_face: 300}
  - {name: sideways, url: %q}
  - {name: covered, url: "gst:videotestsrc name=hush is-live=true pattern=black ! video/x-raw,framerate=2/1"}
`, mosquitto.URL(), login("hush-camera"), login("hush-wrong")+"?token=hush", s.portrait("null"), s.portrait("transpose=clock")))
	examine := func() report {
		r := s.doctor()
		r.says(t, "runtime", doctor.OK, "LiteRT")
		r.says(t, "models", doctor.OK, "find a drawn face")
		r.says(t, "delegate", doctor.OK, "cpu")
		require.Contains(t, r["camera good"].Detail, "gives 640x480 at")
		r.says(t, "light good", doctor.OK, "the face's brightness")
		r.says(t, "face good", doctor.OK, "px wide")
		r.says(t, "camera locked", doctor.Failed, "check the user and password")
		r.says(t, "face far", doctor.Failed, "300 are needed")
		r.says(t, "face sideways", doctor.Failed, "rotate to 270")
		r.says(t, "camera covered", doctor.Failed, "raise its frame rate")
		r.says(t, "light covered", doctor.Failed, "covers the lens")
		r.says(t, "face covered", doctor.Warning, "nobody is in view")
		r.says(t, "broker", doctor.OK, "")
		require.Subset(t, r, []string{"clock", "disk", "heat", "power"})
		return r
	}
	everything := mosquitto.Subscribe("#")
	examine().says(t, "daemon", doctor.Warning, "not running")
	require.Empty(t, everything.Messages())

	s.serve()
	everything.WaitFor("lintel/hall/status", "online")
	s.eventually("the cameras have started", func() bool { return !strings.Contains(fmt.Sprint(s.status().Cameras), "starting") })
	examine().says(t, "daemon", doctor.OK, "running since")

	// From another data folder the daemon cannot be asked, and must still not be thrown off the broker.
	other := newSite(t)
	other.configure(fmt.Sprintf("mqtt: {url: %q, user: lintel, password: hush-broker}", mosquitto.URL()))
	other.doctor().says(t, "broker", doctor.OK, "accepts the sign-in")
	mosquitto.Client().Publish(t, "last", "word", false)
	everything.WaitFor("last", "word")
	var statuses []string
	for _, m := range everything.Messages() {
		if m.Topic == "lintel/hall/status" {
			statuses = append(statuses, m.Payload)
		}
	}
	require.Equal(t, []string{"online"}, statuses)

	other.configure(fmt.Sprintf("delegate: %s\nmqtt: {url: %q}", s.path("absent.so"), strings.Replace(mosquitto.URL(), "://", "://lintel:hush-wrong@", 1)))
	r := other.doctor()
	r.says(t, "broker", doctor.Failed, "check the user name and password")
	r.says(t, "delegate", doctor.Failed, "absent.so")
}

func TestDoctorGoesOnWithoutARuntime(t *testing.T) {
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	s := bareSite(t)
	s.env = append(s.env, "LINTEL_CACHE_DIR="+t.TempDir(), "PIP_NO_INDEX=1", "LINTEL_MIRROR="+strings.Replace(mirror.URL, "://", "://user:hush@", 1))
	s.configure("cameras: [{name: porch, url: 'gst:videotestsrc is-live=true'}]")
	r := s.doctor("--unlock", "back", "--yes")
	require.Contains(t, []doctor.Result{r["runtime"].Result, r["models"].Result}, doctor.Failed)
	r.says(t, "light porch", doctor.OK, "the picture's brightness")
	r.says(t, "face porch", doctor.Skipped, "needs the models")
	r.says(t, "broker", doctor.OK, "embedded")
	r.says(t, "door back", doctor.Failed, "no door of this name")
}
