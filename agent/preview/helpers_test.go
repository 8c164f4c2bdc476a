package preview

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	avc "github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/pion/ice/v4"
	"github.com/pion/logging"
	"github.com/pion/webrtc/v4"
	"github.com/stretchr/testify/require"

	"lintel/capture"
	"lintel/secret"
	"lintel/testkit"
	"lintel/testkit/rtspcam"
)

const (
	patience = 30 * time.Second
	door     = "/api/v1/cameras/door"
	// The cameras here use the High profile and the encoder Baseline, which tells their video apart.
	highProfile     = "-x264-params cabac=1:8x8dct=1 "
	high, baseline  = 100, 66
	smallTestSource = "gst:videotestsrc is-live=true ! video/x-raw,width=320,height=240,framerate=30/1"
)

// rig is a running camera named door, its preview, and a web server for it.
type rig struct {
	*Server
	tb     testing.TB
	camera *capture.Camera
	feed   *Feed
	routes *http.ServeMux
	url    string
	stop   func()
}

func start(tb testing.TB, source string, options Options) *rig {
	server, err := New(options)
	require.NoError(tb, err)
	r := &rig{Server: server, tb: tb, routes: http.NewServeMux()}
	r.camera = capture.NewCamera(capture.Source{URL: secret.New(source)}, capture.Options{Program: testkit.CaptureProgram(tb)})
	r.feed = server.Attach("door", r.camera)
	for route, handler := range map[string]http.HandlerFunc{
		"whep": server.WHEP, "whep/{session}": server.Session, "mjpeg": server.MJPEG, "snapshot": server.Snapshot, "scenes": server.Scenes,
	} {
		r.routes.Handle("/api/v1/cameras/{camera}/"+route, handler)
	}
	web := httptest.NewServer(r.routes)
	r.url = web.URL

	ctx, cancel := context.WithCancel(context.Background())
	results := make(chan error, 2)
	go func() { results <- server.Run(ctx) }()
	go func() { results <- r.camera.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(tb, <-results)
		require.NoError(tb, <-results)
	})
	tb.Cleanup(func() {
		r.stop()
		web.Close()
	})
	return r
}

func startLive(tb testing.TB, source string, options Options) *rig {
	r := start(tb, source, options)
	eventually(tb, r.camera.Live)
	return r
}

func eventually(tb testing.TB, condition func() bool) {
	tb.Helper()
	require.Eventually(tb, condition, patience, 5*time.Millisecond)
}

// numbered is a moving picture whose top edge spells each frame's number in eight bits.
func numbered(tb testing.TB, width, height, frames int) string {
	return testkit.FFmpeg(tb, "numbered.y4m", fmt.Sprintf(
		"-f lavfi -i testsrc2=%dx%d:rate=30 -f lavfi -i color=black:16x2:rate=30,geq=16+219*mod(floor(N/pow(2\\,floor(X/2)))\\,2):128:128,scale=%d:%d:flags=neighbor "+
			"-filter_complex overlay -frames:v %d -pix_fmt yuv420p", width, height, width, height/8, frames))
}

func filmed(tb testing.TB, options rtspcam.Options, clip string) *rtspcam.Camera {
	camera := rtspcam.New(tb, options)
	camera.Loop(clip)
	return camera
}

// reply is a whole answer.
type reply struct {
	status int
	header http.Header
	body   string
}

// ask takes headers as pairs of name and value.
func ask(tb testing.TB, method, url, body string, headers ...string) reply {
	tb.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(tb, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	return reply{response.StatusCode, response.Header, string(data)}
}

// client is a WHEP viewer that stays on loopback.
type client struct {
	tb      testing.TB
	peer    *webrtc.PeerConnection
	socket  *lossy
	offer   string
	session string
	scenes  chan string
	closed  atomic.Bool
	bytes   atomic.Int64
	// resent counts the packets that came after later ones.
	resent atomic.Int64
	// frames holds the first few hundred unread.
	frames chan frame
}

// lossy loses as many large packets as it is told to.
type lossy struct {
	net.PacketConn
	lose atomic.Int64
}

func (l *lossy) ReadFrom(packet []byte) (int, net.Addr, error) {
	for {
		size, from, err := l.PacketConn.ReadFrom(packet)
		if size < payloadSize || l.lose.Add(-1) < 0 {
			return size, from, err
		}
	}
}

type frame struct {
	stamp uint32
	units [][]byte
}

// profile is that of a key frame, and 0 for any other.
func (f frame) profile() byte {
	for _, unit := range f.units {
		if avc.NALUType(unit[0]&0x1f) == avc.NALUTypeSPS && avc.IsRandomAccess(f.units) {
			return unit[1]
		}
	}
	return 0
}

func newClient(tb testing.TB, network webrtc.NetworkType) *client {
	c := &client{tb: tb, scenes: make(chan string, 8), frames: make(chan frame, 500)}
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(tb, err)
	c.socket = &lossy{PacketConn: socket}
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	settings := webrtc.SettingEngine{LoggerFactory: quiet}
	if network == webrtc.NetworkTypeUDP4 {
		settings.SetICEUDPMux(webrtc.NewICEUDPMux(quiet.NewLogger("udp"), c.socket))
	}
	settings.SetNetworkTypes([]webrtc.NetworkType{network})
	settings.SetSRTPReplayProtectionWindow(1024) // as in browsers; 64 would refuse a packet that is sent again late
	settings.SetIPFilter(net.IP.IsLoopback)
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	c.peer, err = webrtc.NewAPI(webrtc.WithSettingEngine(settings)).NewPeerConnection(webrtc.Configuration{})
	require.NoError(tb, err)
	tb.Cleanup(func() { _, _ = c.peer.GracefulClose(), c.socket.Close() })

	_, err = c.peer.AddTransceiverFromKind(webrtc.RTPCodecTypeVideo, webrtc.RTPTransceiverInit{Direction: webrtc.RTPTransceiverDirectionRecvonly})
	require.NoError(tb, err)
	c.peer.OnTrack(func(track *webrtc.TrackRemote, _ *webrtc.RTPReceiver) { c.read(track) })
	channel, err := c.peer.CreateDataChannel("scenes", nil)
	require.NoError(tb, err)
	channel.OnMessage(func(message webrtc.DataChannelMessage) { pushNewest(c.scenes, string(message.Data)) })

	offer, err := c.peer.CreateOffer(nil)
	require.NoError(tb, err)
	gathered := webrtc.GatheringCompletePromise(c.peer)
	require.NoError(tb, c.peer.SetLocalDescription(offer))
	<-gathered
	c.offer = c.peer.LocalDescription().SDP
	return c
}

func (c *client) read(track *webrtc.TrackRemote) {
	defer c.closed.Store(true)
	joiner := rtph264.Decoder{PacketizationMode: 1}
	_ = joiner.Init()
	for highest := uint16(0); ; {
		packet, _, err := track.ReadRTP()
		if err != nil {
			return
		}
		if int16(packet.SequenceNumber-highest) < 0 {
			c.resent.Add(1)
		} else {
			highest = packet.SequenceNumber
		}
		c.bytes.Add(int64(len(packet.Payload)))
		if units, err := joiner.Decode(packet); err == nil && len(c.frames) < cap(c.frames) {
			c.frames <- frame{packet.Timestamp, units}
		}
	}
}

func (c *client) join(url string) *client {
	c.tb.Helper()
	answer := ask(c.tb, http.MethodPost, url+door+"/whep", c.offer, "Content-Type", sdpType)
	require.Equal(c.tb, http.StatusCreated, answer.status, answer.body)
	c.session = url + answer.header.Get("Location")
	require.NoError(c.tb, c.peer.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: answer.body}))
	return c
}

func join(tb testing.TB, url string) *client { return newClient(tb, webrtc.NetworkTypeUDP4).join(url) }

func (c *client) next() frame {
	c.tb.Helper()
	select {
	case f := <-c.frames:
		return f
	case <-time.After(patience):
		require.FailNow(c.tb, "no frame came")
		return frame{}
	}
}

// until reads up to a key frame of a profile.
func (c *client) until(profile byte) {
	c.tb.Helper()
	for range 600 {
		if c.next().profile() == profile {
			return
		}
	}
	require.FailNow(c.tb, "no key frame came", "of profile %d", profile)
}
