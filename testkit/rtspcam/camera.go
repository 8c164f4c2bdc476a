// Package rtspcam is a network camera for tests: a real RTSP server on
// loopback that shows clips at their own pace, and fails on request.
package rtspcam

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/auth"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

// Options describes a camera. The zero value sends H.264 to anyone.
type Options struct {
	Codec Codec
	// Encoding is further options for ffmpeg, such as "-g 120" or "-bf 2".
	Encoding string
	// Audio puts a sound track before the video.
	Audio bool
	// User and Password are demanded with Digest, or with Basic if that is set.
	User, Password string
	Basic          bool
	// TLS makes it an rtsps camera.
	TLS *tls.Config
}

// Camera shows an empty grey scene of 640x480 whenever it has no clip. Its
// clips advance only while someone watches, so a late viewer misses nothing.
type Camera struct {
	tb      testing.TB
	options Options
	address string
	empty   []shot

	mutex    sync.Mutex
	server   *gortsplib.Server
	stream   *gortsplib.ServerStream
	viewers  map[*gortsplib.ServerSession]time.Time
	stalled  bool
	showing  []shot
	position int
	finished chan struct{} // nil for a loop
	sequence uint16
	sent     []time.Time
}

// New starts a camera on a free port, for as long as the test runs.
func New(tb testing.TB, options Options) *Camera {
	tb.Helper()
	c := &Camera{tb: tb, options: options, address: "127.0.0.1:0", viewers: map[*gortsplib.ServerSession]time.Time{}}
	c.empty = options.Codec.film(tb, options.Encoding, testkit.FFmpeg(tb, "empty.y4m", "-f lavfi -i color=gray:640x480:rate=30 -frames:v 5"))
	c.showing = c.empty
	c.Start()
	var running sync.WaitGroup
	running.Go(func() { c.run(tb.Context()) })
	tb.Cleanup(func() {
		running.Wait()
		c.Stop()
	})
	return c
}

// URL is the stream's address, without credentials.
func (c *Camera) URL() string {
	if c.options.TLS != nil {
		return "rtsps://" + c.address + path
	}
	return "rtsp://" + c.address + path
}

// Play shows a clip once, in place of whatever is showing. The channel is
// closed when its last frame has been sent.
func (c *Camera) Play(clip string) <-chan struct{} {
	finished := make(chan struct{})
	c.show(clip, finished)
	return finished
}

// Loop shows a clip over and over, in place of whatever is showing.
func (c *Camera) Loop(clip string) { c.show(clip, nil) }

func (c *Camera) show(clip string, finished chan struct{}) {
	film := c.options.Codec.film(c.tb, c.options.Encoding, clip)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.showing, c.position, c.finished = film, 0, finished
}

// Stall stops or resumes the frames, and leaves the connections open.
func (c *Camera) Stall(stalled bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stalled = stalled
}

// Sent returns when each frame so far was sent.
func (c *Camera) Sent() []time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.sent)
}

// Stop drops every connection and closes the port.
func (c *Camera) Stop() {
	c.mutex.Lock()
	server, stream := c.server, c.stream
	c.server, c.stream = nil, nil
	c.mutex.Unlock()
	if server != nil {
		stream.Close()
		server.Close()
	}
}

// Start listens again, on the same port, after Stop.
func (c *Camera) Start() {
	c.tb.Helper()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	listener, err := net.Listen("tcp", c.address)
	require.NoError(c.tb, err)
	c.address = listener.Addr().String()
	c.server = &gortsplib.Server{
		Handler: handler{c}, RTSPAddress: c.address, TLSConfig: c.options.TLS, WriteQueueSize: 4096,
		AuthMethods: []auth.VerifyMethod{auth.VerifyMethodDigestMD5},
		Listen:      func(string, string) (net.Listener, error) { return listener, nil },
	}
	if c.options.Basic {
		c.server.AuthMethods = []auth.VerifyMethod{auth.VerifyMethodBasic}
	}
	require.NoError(c.tb, c.server.Start())

	var medias []*description.Media
	if c.options.Audio {
		sound := &format.G711{MULaw: true, SampleRate: 8000, ChannelCount: 1}
		medias = append(medias, &description.Media{Type: description.MediaTypeAudio, Formats: []format.Format{sound}})
	}
	medias = append(medias, &description.Media{Type: description.MediaTypeVideo, Formats: []format.Format{c.options.Codec.format()}})
	c.stream = &gortsplib.ServerStream{Server: c.server, Desc: &description.Session{Medias: medias}}
	require.NoError(c.tb, c.stream.Initialize())
}

func (c *Camera) run(ctx context.Context) {
	start := time.Now()
	for clock := time.Duration(0); ; {
		clock += c.step(uint32(clock.Microseconds() * clockRate / 1e6))
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(start.Add(clock))):
		}
	}
}

// step sends a frame if anyone watches, and returns how soon the next is due.
func (c *Camera) step(timestamp uint32) time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stream == nil || c.stalled || !c.watched() {
		return usualInterval
	}
	c.sent = append(c.sent, time.Now())
	// A viewer that hangs up makes writes fail, which is no fault of the test.
	medias := c.stream.Desc.Medias
	for _, packet := range c.showing[c.position].packets {
		c.sequence++
		numbered := *packet
		numbered.SequenceNumber, numbered.Timestamp = c.sequence, timestamp
		_ = c.stream.WritePacketRTP(medias[len(medias)-1], &numbered)
	}
	if c.options.Audio {
		header := rtp.Header{Version: 2, SequenceNumber: uint16(len(c.sent)), Timestamp: timestamp / (clockRate / 8000)}
		_ = c.stream.WritePacketRTP(medias[0], &rtp.Packet{Header: header, Payload: make([]byte, 8000/30)})
	}
	if c.position = (c.position + 1) % len(c.showing); c.position == 0 && c.finished != nil {
		close(c.finished)
		c.showing, c.finished = c.empty, nil
	}
	return c.showing[c.position].delay
}

// watched allows for a session's taking packets only a moment after its PLAY.
func (c *Camera) watched() bool {
	for _, since := range c.viewers {
		if time.Since(since) > 100*time.Millisecond {
			return true
		}
	}
	return false
}
