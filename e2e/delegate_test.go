package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/inference/delegate"
	"lintel/inference/delegate/delegatetest"
	"lintel/inference/models"
	"lintel/inference/stages"
	"lintel/testkit"
)

func (s *site) embedderRunsOn() string {
	networks := s.status().Networks
	return networks[slices.IndexFunc(networks, func(p delegate.Placement) bool { return p.ID == models.MBF })].Delegate
}

func TestAPluginThatCrashesAtTheDoorGivesWayToTheCPU(t *testing.T) {
	s, plugin := newSite(t), delegatetest.Plugin(t)
	s.configure("delegate: " + plugin + "\ndelegate_options: [fault=crash, 'after=" + s.path("crash") + "']\n")
	s.enrolClipPeople("B")
	daemon := s.serve("--camera", testkit.Clip(t, "milk"))
	s.eventually("the plugin has the embedder", func() bool { return s.embedderRunsOn() == plugin })
	require.Regexp(t, `mbf-112x112 +libstandin.so, full, \d+ of \d+ operators`, s.try("status").stdout)
	require.Empty(t, s.status().Faults)

	s.lay("crash", "")
	s.eventually("a health event", func() bool {
		return slices.ContainsFunc(s.journal(), func(e event.Event) bool { return e.Type == event.Health && e.Fault.Fault == "delegate" && e.Active })
	})
	require.Equal(t, delegate.CPU, s.embedderRunsOn())
	require.Contains(t, s.try("status").stdout, "it crashed")
	s.eventually("a match", func() bool { return slices.Contains(matched(s.journal()), "B") })
	daemon.stop()
}

func TestAGalleryFromTheCPUServesAVendorsCompiledNetworks(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("B")
	exported := run[struct{ File string }](s, "model", "export", s.path("compiled"))
	require.Len(t, exported, 7)
	for _, e := range exported {
		delegatetest.Compile(t, e.File)
	}
	s.configure("delegate: " + delegatetest.Plugin(t) + "\ndelegate_models: compiled\n")
	replay := s.try("replay", testkit.Clip(t, "milk"), "--json")
	require.NotContains(t, replay.stderr, "warning")
	require.Equal(t, []string{"B"}, matched(decode[event.Event](t, replay.stdout)))

	s.configure("delegate: " + s.path("absent.so") + "\n")
	replay = s.try("replay", testkit.Clip(t, "milk"), "--json")
	require.Contains(t, replay.stderr, "warning: the CPU runs every network in place of")
	require.Equal(t, []string{"B"}, matched(decode[event.Event](t, replay.stdout)))
}

func TestBenchTimesEveryStage(t *testing.T) {
	s := newSite(t)
	s.configure("delegate: cpu\n")
	result := run[struct {
		Stages   []stages.Stage
		Networks []delegate.Placement
		Tuning   *delegate.Tuning
	}](s, "bench")[0]
	require.Len(t, result.Stages, 7)
	for _, stage := range result.Stages {
		require.Positive(t, stage.Fastest, stage.Name)
	}
	for _, network := range result.Networks {
		require.Positive(t, network.Width, "%s did not run", network.ID)
	}
	require.Nil(t, result.Tuning)
}

func TestASiteWithoutANetworkOrPip(t *testing.T) {
	s := newSite(t)
	run[struct{}](s, "setup", "--offline", s.path("usb"))
	s.env = append(s.env, "PATH=", "LINTEL_MIRROR="+s.path("usb"), "LINTEL_CACHE_DIR="+s.path("cache"))
	for _, arch := range []string{"arm64", "amd64"} {
		run[struct{}](s, "setup", "--runtime", s.path("prefix/lib/lintel"), "--arch", arch)
	}
	binary, err := os.ReadFile(program)
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(s.path("prefix/bin"), 0o700))
	require.NoError(t, os.WriteFile(s.path("prefix/bin/lintel"), binary, 0o700))

	installed := s.command("enroll", "B", s.dataset("clip_people/B/milk.jpg"))
	installed.Path = s.path("prefix/bin/lintel")
	output, err := installed.CombinedOutput()
	require.NoError(t, err, "%s", output)
	cached, _ := filepath.Glob(s.path("cache/litert-*"))
	require.Empty(t, cached, "it has a runtime of its own")
}
