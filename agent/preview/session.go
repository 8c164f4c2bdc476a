package preview

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/rtcp"
	"github.com/pion/sdp/v3"
	"github.com/pion/webrtc/v4"
)

const (
	// A viewer who has not connected by then gives their place up.
	connectTimeout = 10 * time.Second
	// A data channel with more than this unsent misses scenes.
	sceneBacklog = 32 << 10
	// One each of video, sound and data, and some to spare.
	maxSections = 8
)

var noH264 = &refusal{http.StatusUnprocessableEntity, "the offer does not ask for H.264 video in packetization mode 1; use the MJPEG stream"}

// session is one viewer's WebRTC connection.
type session struct {
	id, iceUser string
	feed        *Feed
	viewer      *viewer
	ctx         context.Context
	stop        context.CancelFunc

	peer      *webrtc.PeerConnection
	track     *webrtc.TrackLocalStaticRTP
	sender    *webrtc.RTPSender
	connected chan struct{}
	scenes    atomic.Pointer[webrtc.DataChannel]

	sequence uint16
	stamp    uint32
	begun    bool
}

func newSession(ctx context.Context, feed *Feed, offer string) *session {
	s := &session{id: rand.Text(), iceUser: iceUserOf(offer), feed: feed, viewer: newViewer(video), connected: make(chan struct{})}
	s.ctx, s.stop = context.WithCancel(ctx)
	return s
}

func (s *session) tag() string { return `"` + s.id + `"` }

// negotiate returns the answer to an offer, with all its candidates.
func (s *session) negotiate(port *port, offer string) (string, *refusal) {
	description := webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: videoOnly(withoutCandidates(offer))}
	parsed, err := description.Unmarshal()
	switch {
	case err != nil || len(parsed.MediaDescriptions) == 0 || len(parsed.MediaDescriptions) > maxSections:
		return "", &refusal{http.StatusBadRequest, "the body is not an SDP offer for one stream"}
	case slices.ContainsFunc(parsed.Attributes, func(a sdp.Attribute) bool { return a.Key == sdp.AttrKeyICELite }):
		return "", &refusal{http.StatusUnprocessableEntity, "the viewer must use full ICE, as Lintel uses ICE lite"}
	}
	if err := s.prepare(port); err != nil {
		return "", &refusal{http.StatusInternalServerError, "cannot start a session: " + err.Error()}
	}
	if err := s.answer(description); errors.Is(err, webrtc.ErrUnsupportedCodec) {
		return "", noH264
	} else if err != nil {
		return "", &refusal{http.StatusBadRequest, "the offer cannot be answered: " + err.Error()}
	}
	answer := s.peer.LocalDescription().SDP
	if !strings.Contains(answer, "a=sendonly") || !strings.Contains(answer, "packetization-mode=1") {
		return "", noH264
	}
	return answer, nil
}

// videoOnly has an offer ask to receive video, and no more. WHEP lets a viewer
// offer to send too, which pion would not pair with a track that only sends.
func videoOnly(offer string) string {
	sections := strings.SplitAfter(strings.ReplaceAll(offer, "a=sendrecv", "a=recvonly"), "\nm=")
	for i, section := range sections {
		if strings.HasPrefix(section, "audio") {
			sections[i] = strings.ReplaceAll(section, "a=recvonly", "a=inactive")
		}
	}
	return strings.Join(sections, "")
}

func (s *session) prepare(port *port) (err error) {
	if s.peer, err = port.NewPeerConnection(webrtc.Configuration{}); err != nil {
		return err
	}
	if s.track, err = webrtc.NewTrackLocalStaticRTP(h264(h264Profiles[0]), "video", "lintel"); err != nil {
		return err
	}
	transceiver, err := s.peer.AddTransceiverFromTrack(s.track, webrtc.RTPTransceiverInit{Direction: webrtc.RTPTransceiverDirectionSendonly})
	if err != nil {
		return err
	}
	s.sender = transceiver.Sender()
	connect := sync.OnceFunc(func() { close(s.connected) })
	s.peer.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		switch state {
		case webrtc.PeerConnectionStateConnected:
			connect()
		case webrtc.PeerConnectionStateFailed, webrtc.PeerConnectionStateClosed:
			s.stop()
		}
	})
	s.peer.OnDataChannel(func(channel *webrtc.DataChannel) {
		if channel.Label() != "scenes" || !s.scenes.CompareAndSwap(nil, channel) {
			_ = channel.Close()
		}
	})
	return nil
}

func (s *session) answer(offer webrtc.SessionDescription) error {
	if err := s.peer.SetRemoteDescription(offer); err != nil {
		return err
	}
	answer, err := s.peer.CreateAnswer(nil)
	if err != nil {
		return err
	}
	gathered := webrtc.GatheringCompletePromise(s.peer)
	if err := s.peer.SetLocalDescription(answer); err != nil {
		return err
	}
	select {
	case <-gathered:
		return nil
	case <-s.ctx.Done():
		return errors.New("the sign-in or the camera has ended")
	}
}

// run sends until the viewer leaves or must leave, and then closes the session.
func (s *session) run() {
	var reading sync.WaitGroup
	defer reading.Wait()
	defer s.close()
	select {
	case <-s.connected:
	case <-s.ctx.Done():
		return
	case <-time.After(connectTimeout):
		return
	}
	s.feed.join(s.viewer)
	defer s.feed.leave(s.viewer)
	reading.Go(s.readFeedback)
	for s.ctx.Err() == nil {
		select {
		case <-s.ctx.Done():
		case p := <-s.viewer.pictures:
			s.send(p)
		case scene := <-s.viewer.scenes:
			if channel := s.scenes.Load(); channel != nil && channel.BufferedAmount() < sceneBacklog {
				_ = channel.SendText(string(scene)) // the next is as good
			}
		}
	}
}

// send leaves losses to the viewer, who asks for the packet or for a key frame.
func (s *session) send(p *picture) {
	packets, err := p.packets()
	if err != nil {
		return
	}
	// The encoder runs behind the camera, and time must not go back at a change between them.
	if s.begun && int32(p.stamp-s.stamp) <= 0 {
		s.stamp++
	} else {
		s.stamp, s.begun = p.stamp, true
	}
	for _, shared := range packets {
		s.sequence++
		packet := *shared
		packet.SequenceNumber, packet.Timestamp = s.sequence, s.stamp
		_ = s.track.WriteRTP(&packet)
	}
}

// readFeedback also lets pion see which packets to send again.
func (s *session) readFeedback() {
	defer s.stop()
	for s.ctx.Err() == nil {
		// Any other error is one report that pion cannot read.
		reports, _, err := s.sender.ReadRTCP()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) {
			return
		}
		for _, report := range reports {
			switch report.(type) {
			case *rtcp.PictureLossIndication, *rtcp.FullIntraRequest:
				s.feed.change(func() { s.viewer.needsKey = true })
			}
		}
	}
}

func (s *session) close() {
	s.stop()
	if s.peer != nil {
		_ = s.peer.GracefulClose() // the viewer may be gone
	}
}
