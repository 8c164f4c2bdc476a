package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
	"lintel/testkit/rtspcam"
)

// Each clip has a camera of its own, so that each is a visit of its own.
func TestEveryClipFromRTSPToMosquitto(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A", "B", "C")
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	subscriber := broker.Subscribe("lintel/hall/#")
	want := map[string][]string{}
	for person, clips := range clipsOf {
		cameras, yaml := map[string]*rtspcam.Camera{}, "cameras:\n"
		for _, clip := range clips {
			cameras[clip] = rtspcam.New(t, rtspcam.Options{})
			yaml += fmt.Sprintf("  - {name: %q, url: %q}\n", clip, cameras[clip].URL())
			if person <= "C" {
				want[clip] = []string{person}
			}
		}
		s.configure(yaml)
		daemon := s.serve("--mqtt", broker.URL())
		s.awaitFrames()
		for pair := range slices.Chunk(clips, 2) {
			var ends []<-chan struct{}
			for _, clip := range pair {
				ends = append(ends, cameras[clip].Play(testkit.Clip(t, clip)))
			}
			for _, end := range ends {
				<-end
			}
		}
		daemon.stop()
	}
	s.awaitDelivery(subscriber)

	got, answered := map[string][]string{}, map[string]bool{}
	for _, e := range subscriber.Events() {
		if e.Sighting != nil {
			answered[e.Camera] = true
		}
		if e.Type == event.Match {
			got[e.Camera] = append(got[e.Camera], e.Person.Name)
		}
	}
	require.Equal(t, want, got)
	require.Len(t, answered, 20)
}

func (s *site) awaitFrames() {
	s.eventually("every camera gives frames", func() bool {
		for _, c := range s.status().Cameras {
			if c.Frames == 0 {
				return false
			}
		}
		return true
	})
}

func (s *site) journal() []event.Event { return run[event.Event](s, "events", "--last", "1000") }

func (s *site) awaitDelivery(subscriber *mqtttest.Subscriber) {
	s.eventually("the subscriber has all that the journal has", func() bool {
		received := subscriber.Events()
		return !slices.ContainsFunc(s.journal(), func(e event.Event) bool {
			return !slices.ContainsFunc(received, func(r event.Event) bool { return r.ID == e.ID })
		})
	})
}

func TestKillingAnyPartLosesNoEvent(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("A", "B", "C", "E")
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{Persistence: true})
	subscriber := broker.Subscribe("lintel/hall/#")
	camera := rtspcam.New(t, rtspcam.Options{})
	camera.Stop()
	args := []string{"--camera", camera.URL(), "--mqtt", broker.URL()}
	daemon := s.serve(args...)

	subscriber.WaitFor("lintel/hall/health", `"fault":"camera","active":true`)
	camera.Start()
	camera.Loop(testkit.Clip(t, "yes"))
	subscriber.WaitFor("lintel/hall/match", `"name":"A"`)

	camera.Stop()
	s.eventually("the lost stream is a fault", func() bool { return len(s.status().Faults) == 1 })
	camera.Start()
	camera.Loop(testkit.Clip(t, "bird"))
	subscriber.WaitFor("lintel/hall/match", `"name":"B"`)

	restarts := s.status().Cameras[0].Restarts
	require.NoError(t, syscall.Kill(daemon.children()[0], syscall.SIGKILL))
	s.eventually("the child is restarted", func() bool { return s.status().Cameras[0].Restarts > restarts })
	camera.Loop(testkit.Clip(t, "walk"))
	subscriber.WaitFor("lintel/hall/match", `"name":"C"`)

	broker.Kill()
	camera.Loop(testkit.Clip(t, "want"))
	s.eventually("E is journalled", func() bool { return slices.Contains(matched(s.journal()), "E") })
	camera.Stop()
	time.Sleep(event.Lifetime)
	daemon.kill()
	daemon = s.serve(args...)
	broker.Start()
	subscriber.WaitFor("lintel/hall/backlog", `"name":"E"`)
	s.awaitDelivery(subscriber)
	for _, m := range subscriber.Messages() {
		require.False(t, m.Topic == "lintel/hall/match" && strings.Contains(m.Payload, `"name":"E"`), "a late match opens no door")
	}

	broker.Subscribe("lintel/hall/status").WaitFor("lintel/hall/status", "online")
	daemon.kill()
	broker.Subscribe("lintel/hall/status").WaitFor("lintel/hall/status", "offline")
}

func TestChangesReachARunningDaemonAtOnce(t *testing.T) {
	s := newSite(t)
	daemon := s.serve("--camera", testkit.Clip(t, "sorry"))
	follower := s.start("events", "--follow")
	login := run[struct{ Host, Port, User, Password string }](s, "broker")[0]
	subscriber := mqtttest.Subscribe(t, mqtttest.Client{URL: "mqtt://" + net.JoinHostPort(login.Host, login.Port), User: login.User, Password: login.Password}, "lintel/#")
	s.eventually("B is unknown", func() bool { return slices.Contains(types(s.journal()), event.Unknown) })

	const name = "李/+ #"
	run[fileResult](s, "enroll", name, s.dataset("clip_people/B/milk.jpg"))
	subscriber.WaitFor("lintel/hall/match", name)
	s.eventually("the follower prints the match", func() bool { return strings.Contains(follower.output(), name) })

	run[event.Person](s, "people", "remove", name)
	require.Nil(t, s.identify(s.dataset("clip_people/B/milk.jpg"))[0].Person)
	require.NotContains(t, s.try("events", "--json").stdout, name)

	second := s.try("serve")
	require.Equal(t, 1, second.status)
	require.Contains(t, second.stderr, "a daemon already serves")
	follower.stop()
	daemon.stop()
}

func TestPasswordsWorkAndShowNowhere(t *testing.T) {
	const password = "h@nter/2?#%41 :x"
	s := newSite(t)
	s.configure("log_level: debug\n")
	camera := rtspcam.New(t, rtspcam.Options{User: "admin", Password: password})
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{User: "admin", Password: password})
	withLogin := func(url string) string { return strings.Replace(url, "://", "://admin:"+password+"@", 1) }
	daemon := s.serve("--camera", withLogin(camera.URL()), "--mqtt="+withLogin(broker.URL()))
	s.awaitFrames()
	broker.Subscribe("lintel/#").WaitFor("lintel/hall/status", "online")

	seen := ""
	for _, pid := range append(daemon.children(), daemon.Process.Pid) {
		seen += testkit.ProcFile(t, pid, "cmdline") + testkit.ProcFile(t, pid, "environ")
	}
	camera.Stop()
	broker.Kill()
	s.eventually("both are faults", func() bool { return len(s.status().Faults) == 2 })
	seen += s.try("status").stdout + s.try("events").stdout + daemon.output()
	seen += s.try("serve", "--camra", withLogin(camera.URL())).stderr + s.try("serve", withLogin(camera.URL())).stderr
	require.Contains(t, seen, "--camera")
	require.NotContains(t, seen, "nter/2")
}

func TestTheDemo(t *testing.T) {
	demo := exec.Command("go", "run", "../demo", program)
	demo.Env = newSite(t).env
	output, err := demo.CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, text := range []string{`"name":"Person A"`, `"name":"Person B"`, `"name":"Person C"`, "lintel/demo/unknown", "/#/welcome/", "your own camera"} {
		require.Contains(t, string(output), text)
	}
}
