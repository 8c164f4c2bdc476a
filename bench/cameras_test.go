//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lintel/agent/config"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

// examined is a camera's count of frames, and the sum of their ages in seconds.
type examined struct{ count, sum float64 }

var frameAge = regexp.MustCompile(`(?m)^lintel_frame_age_seconds_sum\{(.*)\} (.*)\n.*_count\{.*\} (.*)$`)

func (s site) examined(token string) map[string]examined {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+config.UsualListen+"/metrics", nil)
	require.NoError(s, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	cameras := map[string]examined{}
	for _, found := range frameAge.FindAllStringSubmatch(string(text), -1) {
		sum, _ := strconv.ParseFloat(found[2], 64)
		count, _ := strconv.ParseFloat(found[3], 64)
		cameras[found[1]] = examined{count, sum}
	}
	return cameras
}

// between gives each camera's frames a second, and their mean age in milliseconds.
func between(before, after map[string]examined, window time.Duration) (rates, ages samples) {
	for name, a := range after {
		count := a.count - before[name].count
		rates, ages = append(rates, count/window.Seconds()), append(ages, 1000*(a.sum-before[name].sum)/count)
	}
	return sorted(rates...), sorted(ages...)
}

// TestCameras shows every camera the same crowd at the same moment, which is the worst case.
func TestCameras(t *testing.T) {
	const window = 5 * time.Second
	s, camera := newSite(t, doorwayPeople), rtspcam.New(t, asCamera)
	camera.Loop(testkit.FFmpeg(t, "crowd.mp4", "-vf trim=start_frame=300:end_frame=450,setpts=PTS-STARTPTS,scale=640:480 -preset ultrafast -crf 12", s.dataset(doorway)))
	token := decode[struct{ Token string }](t, s.run(s.lintel("tokens", "add", "bench", "--role", "viewer")).stdout)[0].Token
	for _, c := range []struct {
		cameras int
		cores   string
	}{{1, "0"}, {4, "0"}, {8, "0"}, {16, "0"}, {8, "0,1"}} {
		var urls []string
		for i := range c.cameras {
			urls = append(urls, fmt.Sprintf("%s?n=%d", camera.URL(), i))
		}
		s.cores = c.cores
		daemon, subscriber := s.serve(urls...)
		subscriber.Wait(isMatch)
		var readings []map[string]examined
		for range 3 {
			time.Sleep(window)
			readings = append(readings, s.examined(token))
		}
		daemon.stop()

		_, early := between(readings[0], readings[1], window)
		_, late := between(readings[1], readings[2], window)
		rates, ages := between(readings[0], readings[2], 2*window)
		work := fmt.Sprintf("The crowd on %d VGA cameras, cores %s: ", c.cameras, c.cores)
		row{t, work + "frames examined, by camera", "a second", rates}.tell()
		row{t, work + "their age", "ms", ages}.tell()
		assert.Len(t, rates, c.cameras)
		assert.Greater(t, rates[0], rates[len(rates)-1]/2, "the cameras share fairly")
		assert.Less(t, late.median(), 1.5*early.median()+20, "the delay does not grow")
	}
}
