//go:build bench

package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
)

const (
	doorway       = "chokepoint/doorway.mp4"
	doorwayFrames = 806
	// Sixteen are enrolled, two of whom are look-alikes.
	doorwayPeople, leastNamed = "chokepoint/people", 14
)

// replay counts the start of both programs too.
func (s site) replay(clip string, frames, least int) float64 {
	o := s.run(s.lintel("replay", clip))
	matches := slices.DeleteFunc(decode[event.Event](s, o.stdout), func(e event.Event) bool { return e.Type != event.Match })
	require.GreaterOrEqual(s, len(matches), least)
	return o.cpu() / float64(frames)
}

func TestVideo(t *testing.T) {
	s := newContest(t, doorwayPeople)
	peer := func(way string) float64 {
		a := s.ask(way, "video", s.dataset(doorway))
		require.Equal(t, doorwayFrames, a.Frames)
		require.GreaterOrEqual(t, len(a.Names), leastNamed)
		return a.MS
	}
	ms := inTurns(5, func() float64 { return s.replay(s.dataset(doorway), doorwayFrames, leastNamed) }, func() float64 { return peer("tuned") })
	r := row{t, "doorway.mp4, CPU time a frame", "ms", ms[0]}
	r.beats("tuned", ms[1], 6, 10)
	r.beats("shipped", sorted(peer("shipped")), 0, 0)
}

// Colour conversion, in libswscale, is not among them.
var networksAndDecoder = regexp.MustCompile(`(?m)([\d.]+)% +lib(LiteRt|avcodec|avformat|avutil)\.so`)

// TestProfile sorts by library the samples of a replay of the doorway, five times
// over. Start-up and all time in the kernel count against the share.
func TestProfile(t *testing.T) {
	s := newSite(t, doorwayPeople)
	replay := s.lintel("replay", testkit.FFmpeg(t, "long.mp4", "-stream_loop 4 -i "+s.dataset(doorway)+" -c copy"))
	s.run(s.command(append([]string{"perf", "record", "-o", "perf.data", "--no-buildid", "-F", "1000", "-e", "cpu-clock:u", "--"}, replay.Args...)...))
	profile := string(s.run(s.command("perf", "report", "-i", "perf.data", "--quiet", "--stdio", "--sort", "dso")).stdout)
	o := s.run(replay)
	t.Logf("%.1f%% is in the kernel. Of the rest:\n%s", 100*o.system/o.cpu(), profile)

	var share float64
	for _, found := range networksAndDecoder.FindAllStringSubmatch(profile, -1) {
		percent, _ := strconv.ParseFloat(found[1], 64)
		share += percent * o.user / o.cpu()
	}
	const must = 80
	row{t, "doorway.mp4, share of the networks and the decoder", "%", sorted(share)}.print("", "", goal(must, " %", share >= must), "")
	assert.GreaterOrEqual(t, share, float64(must))
}

// TestLargeFrames enlarges the busiest part of the doorway, faces and all.
func TestLargeFrames(t *testing.T) {
	const frames = 150
	s := newSite(t, doorwayPeople)
	for _, size := range []struct{ name, filter, rate string }{
		{"800x450", "800:450", "2M"}, {"1920x1080", "1920:1080", "4M"}, {"3840x2160", "3840:2160", "12M"},
	} {
		clip := testkit.FFmpeg(t, "large.mp4", fmt.Sprintf("-vf trim=start_frame=300,setpts=PTS-STARTPTS,crop=800:450:0:50,scale=%s -frames:v %d -preset superfast -bf 0 -b:v %s",
			size.filter, frames, size.rate), s.dataset(doorway))
		row{t, "The crowd at " + size.name + ", CPU time a frame", "ms", inTurns(3, func() float64 { return s.replay(clip, frames, 2) })[0]}.tell()
	}
}
