package preview

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	avc "github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/pion/rtcp"
	"github.com/pion/webrtc/v4"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"lintel/agent/watch"
	"lintel/capture/wire"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func (r *rig) wish() (wish wire.Wish) {
	r.feed.change(func() {
		for v := range r.feed.viewers {
			v.addNeeds(&wish)
		}
	})
	return wish
}

// requireDecodes has ffmpeg decode a client's next frames, of which it must not complain.
func requireDecodes(t *testing.T, c *client, count int, size string) {
	var stream []byte
	var previous uint32
	for i := range count {
		f := c.next()
		require.True(t, i == 0 && f.profile() != 0 || i > 0 && int32(f.stamp-previous) > 0, "frame %d is out of place", i)
		data, err := avc.AnnexB(f.units).Marshal()
		require.NoError(t, err)
		stream, previous = append(stream, data...), f.stamp
	}
	file := filepath.Join(t.TempDir(), "seen.h264")
	require.NoError(t, os.WriteFile(file, stream, 0o600))
	output, err := exec.Command("ffprobe", "-v", "warning", "-count_frames", "-show_entries", "stream=width,height,has_b_frames,nb_read_frames", "-of", "csv=p=0", file).CombinedOutput()
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("%s,0,%d\n", size, count), string(output))
}

func TestCameraVideoPassesThroughAfterAnEncodedStart(t *testing.T) {
	clip := numbered(t, 320, 240, 75)
	camera := filmed(t, rtspcam.Options{Encoding: highProfile + "-g 75"}, clip)
	r := startLive(t, camera.URL(), Options{})
	viewer, recorder := join(t, r.url), join(t, r.url)
	require.EqualValues(t, baseline, viewer.next().profile(), "the first frame must not wait for the camera's key frame")

	// The same options give the same bytes as the camera's.
	film, err := os.ReadFile(testkit.FFmpeg(t, "film.h264", "-c:v libx264 -preset ultrafast -tune zerolatency -threads 1 -crf 16 -g 75 "+highProfile, clip))
	require.NoError(t, err)
	viewer.until(high)
	for range 10 {
		units := viewer.next().units
		require.True(t, strings.Contains(string(film), string(units[len(units)-1])), "the video was altered")
	}
	eventually(t, func() bool { return r.wish() == wire.Wish{Original: true} })
	requireDecodes(t, recorder, 80, "320,240")

	ssrc := viewer.peer.GetReceivers()[0].Track().SSRC()
	require.NoError(t, viewer.peer.WriteRTCP([]rtcp.Packet{&rtcp.PictureLossIndication{MediaSSRC: uint32(ssrc)}}))
	viewer.until(baseline)
}

func TestOtherSourcesAreEncoded(t *testing.T) {
	clip := numbered(t, 320, 240, 10)
	rtsp := func(options rtspcam.Options) func(*testing.T) string {
		return func(t *testing.T) string { return filmed(t, options, clip).URL() }
	}
	pipeline := func(width, height int) func(*testing.T) string {
		return func(*testing.T) string {
			return fmt.Sprintf("gst:videotestsrc is-live=true ! video/x-raw,width=%d,height=%d", width, height)
		}
	}
	for name, test := range map[string]struct {
		source func(*testing.T) string
		size   string
	}{
		"H.265":      {rtsp(rtspcam.Options{Codec: rtspcam.H265}), "320,240"},
		"MJPEG":      {rtsp(rtspcam.Options{Codec: rtspcam.MJPEG}), "320,240"},
		"B-frames":   {rtsp(rtspcam.Options{Encoding: "-bf 2"}), "320,240"},
		"4:2:2":      {rtsp(rtspcam.Options{Encoding: "-pix_fmt yuv422p"}), "320,240"},
		"file":       {func(*testing.T) string { return clip }, "320,240"},
		"odd sides":  {pipeline(321, 243), "320,242"},
		"large ones": {pipeline(1600, 900), "1280,720"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startLive(t, test.source(t), Options{})
			requireDecodes(t, join(t, r.url), 15, test.size)
			require.True(t, r.wish().Encoded)
		})
	}
}

func TestViewersShareOneEncodingOverUDPAndTCP(t *testing.T) {
	r := startLive(t, smallTestSource, Options{})
	first := join(t, r.url)
	first.next()
	late := newClient(t, webrtc.NetworkTypeTCP4).join(r.url)
	key := late.next()
	require.EqualValues(t, baseline, key.profile())
	same := first.next()
	for same.stamp != key.stamp {
		same = first.next()
	}
	require.Equal(t, key, same)
}

func TestLostPacketsAreSentAgain(t *testing.T) {
	viewer := join(t, startLive(t, smallTestSource, Options{}).url)
	viewer.next()
	// One at a time, or a packet that is sent again could be the next one lost.
	for range 3 {
		before := viewer.resent.Load()
		viewer.socket.lose.Store(1)
		eventually(t, func() bool { return viewer.resent.Load() > before })
	}
}

func TestViewerOutlastsARestartOfTheCamera(t *testing.T) {
	camera := rtspcam.New(t, rtspcam.Options{Encoding: highProfile})
	r := startLive(t, camera.URL(), Options{})
	viewer := join(t, r.url)
	viewer.until(high)
	camera.Stop()
	eventually(t, func() bool { return r.wish().Key })
	for len(viewer.frames) > 0 {
		viewer.next()
	}
	camera.Start()
	viewer.until(high)
}

func TestScenesShareThePicturesClock(t *testing.T) {
	r := startLive(t, smallTestSource, Options{})
	viewer := join(t, r.url)
	viewer.next()
	eventually(t, func() bool {
		frame, err := r.camera.Snapshot(t.Context())
		r.feed.Show(watch.Scene{Time: frame.Time, Faces: []watch.Seen{{Name: "Ada"}}})
		return err == nil && len(viewer.scenes) > 0
	})
	var scene struct {
		watch.Scene
		Stamp uint32
	}
	require.NoError(t, json.Unmarshal([]byte(<-viewer.scenes), &scene))
	require.Equal(t, "Ada", scene.Faces[0].Name)
	shown := viewer.next()
	for shown.stamp < scene.Stamp-clockRate/100 {
		shown = viewer.next()
	}
	require.InDelta(t, scene.Stamp, shown.stamp, clockRate/2)
}

func TestSessionsEnd(t *testing.T) {
	for name, end := range map[string]func(*rig, *client, context.CancelFunc){
		"DELETE": func(r *rig, c *client, _ context.CancelFunc) {
			require.Equal(r.tb, http.StatusOK, ask(r.tb, http.MethodDelete, c.session, "").status)
		},
		"goodbye":  func(_ *rig, c *client, _ context.CancelFunc) { _ = c.peer.Close() },
		"vanished": func(_ *rig, c *client, _ context.CancelFunc) { _ = c.socket.Close() },
		"sign-out": func(_ *rig, _ *client, signOut context.CancelFunc) { signOut() },
		"removed":  func(r *rig, _ *client, _ context.CancelFunc) { r.feed.Close() },
		"stopped":  func(r *rig, _ *client, _ context.CancelFunc) { r.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			signIn, signOut := context.WithCancel(t.Context())
			defer signOut()
			r := startLive(t, smallTestSource, Options{Alive: func(*http.Request) context.Context { return signIn }})
			viewer := join(t, r.url)
			viewer.next()
			require.Equal(t, 1, r.Viewers())
			end(r, viewer, signOut)
			eventually(t, func() bool { return r.Viewers() == 0 && (name == "vanished" || viewer.closed.Load()) })
			require.Zero(t, r.wish())
			require.Equal(t, http.StatusNotFound, ask(t, http.MethodDelete, viewer.session, "").status)
		})
	}
}

func TestViewersAreBoundedAndAbsentOnesMakeRoom(t *testing.T) {
	t.Parallel()
	r := startLive(t, smallTestSource, Options{MaxViewers: 1})
	offer := newClient(t, webrtc.NetworkTypeUDP4).offer
	require.Equal(t, http.StatusCreated, ask(t, http.MethodPost, r.url+door+"/whep", offer, "Content-Type", sdpType).status)
	require.Equal(t, http.StatusServiceUnavailable, ask(t, http.MethodPost, r.url+door+"/whep", offer, "Content-Type", sdpType).status)
	require.Equal(t, http.StatusServiceUnavailable, ask(t, http.MethodGet, r.url+door+"/mjpeg", "").status)
	require.Zero(t, r.wish(), "nothing is encoded for a viewer who never connects")
	eventually(t, func() bool { return r.Viewers() == 0 })
}

func TestWHEPAnswers(t *testing.T) {
	r := startLive(t, smallTestSource, Options{})
	offer, endpoint := newClient(t, webrtc.NetworkTypeUDP4).offer, r.url+door+"/whep"
	for name, test := range map[string]struct {
		body, contentType string
		status            int
	}{
		"wrong type":     {offer, "text/plain", http.StatusUnsupportedMediaType},
		"empty":          {"", sdpType, http.StatusBadRequest},
		"not SDP":        {"hello", sdpType, http.StatusBadRequest},
		"no fingerprint": {strings.ReplaceAll(offer, "a=fingerprint", "a=other"), sdpType, http.StatusBadRequest},
		"huge":           {offer + strings.Repeat("a=x\r\n", maxOffer/5), sdpType, http.StatusRequestEntityTooLarge},
		"no H.264":       {strings.ReplaceAll(offer, "H264", "VP8"), sdpType, http.StatusUnprocessableEntity},
		"sends only":     {strings.ReplaceAll(offer, "a=recvonly", "a=sendonly"), sdpType, http.StatusUnprocessableEntity},
		"lite":           {strings.Replace(offer, "a=group", "a=ice-lite\r\na=group", 1), sdpType, http.StatusUnprocessableEntity},
	} {
		answer := ask(t, http.MethodPost, endpoint, test.body, "Content-Type", test.contentType)
		require.Equal(t, test.status, answer.status, "%s: %s", name, answer.body)
		require.Zero(t, r.Viewers(), name)
	}
	require.Equal(t, sdpType, ask(t, http.MethodOptions, endpoint, "").header.Get("Accept-Post"))
	require.Equal(t, http.StatusNoContent, ask(t, http.MethodGet, endpoint, "").status)
	require.Equal(t, http.StatusNotFound, ask(t, http.MethodPost, r.url+"/api/v1/cameras/attic/whep", offer, "Content-Type", sdpType).status)

	answer := ask(t, http.MethodPost, endpoint, offer, "Content-Type", sdpType)
	require.Equal(t, http.StatusCreated, answer.status)
	require.Contains(t, answer.body, "a=sendonly")
	require.Equal(t, strings.Count(answer.body, "a=candidate:"), strings.Count(answer.body, fmt.Sprintf(" 127.0.0.1 %d typ host", r.port.address.Port)))
	session, tag := r.url+answer.header.Get("Location"), answer.header.Get("ETag")
	patch := func(user, tag string) int {
		fragment := "a=ice-ufrag:" + user + "\r\na=candidate:1 1 udp 1 viewer.local 9 typ host\r\n"
		return ask(t, http.MethodPatch, session, fragment, "Content-Type", fragmentType, "If-Match", tag).status
	}
	require.Equal(t, http.StatusNoContent, patch(iceUserOf(offer), tag))
	require.Equal(t, http.StatusPreconditionRequired, patch(iceUserOf(offer), ""))
	require.Equal(t, http.StatusPreconditionFailed, patch(iceUserOf(offer), `"old"`))
	require.Equal(t, http.StatusUnprocessableEntity, patch("anew", "*"))

	down := start(t, filepath.Join(t.TempDir(), "absent.mp4"), Options{})
	answer = ask(t, http.MethodPost, down.url+door+"/whep", offer, "Content-Type", sdpType)
	require.Equal(t, http.StatusConflict, answer.status)
	require.NotEmpty(t, answer.header.Get("Retry-After"))
}

func TestTheBrowsersAddressIsOfferedFirst(t *testing.T) {
	const gathered = "a=ice-pwd:x\r\na=candidate:1 1 udp 1 127.0.0.1 8189 typ host\r\na=candidate:2 1 udp 1 192.0.2.9 8189 typ host\r\na=end-of-candidates\r\n"
	for host, want := range map[string]string{
		"198.51.100.7:8443":  "198.51.100.7 203.0.113.2 192.0.2.9",
		"[2001:db8::7]:8443": "2001:db8::7 203.0.113.2 192.0.2.9",
		"localhost:8443":     "127.0.0.1 203.0.113.2 192.0.2.9",
		"door.example":       "203.0.113.2 192.0.2.9",
		"192.0.2.9":          "192.0.2.9 203.0.113.2",
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("203.0.113.2")})
		answer := withCandidates(gathered, httptest.NewRequestWithContext(ctx, http.MethodPost, "http://"+host, nil), &net.TCPAddr{IP: net.IPv6unspecified, Port: 8189})
		var offered []string
		for _, found := range candidateAddress.FindAllStringSubmatch(answer, -1) {
			if strings.Contains(found[0], " udp ") {
				offered = append(offered, found[1])
			}
		}
		require.Equal(t, want, strings.Join(offered, " "), host)
	}
}

func TestATakenPortIsReported(t *testing.T) {
	taken, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	_, err = New(Options{Listen: taken.LocalAddr().String()})
	require.ErrorContains(t, err, "cannot open the preview")
}
