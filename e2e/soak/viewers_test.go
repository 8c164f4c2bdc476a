//go:build soak

package soak

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/logging"
	"github.com/pion/webrtc/v4"
)

var errNothingSeen = errors.New("the viewer got nothing")

func (s *site) anyCamera(dice *rand.Rand) string { return s.cameras[dice.IntN(len(s.cameras))].name }

func stay(dice *rand.Rand) time.Duration { return between(dice, time.Second, 5*time.Second) }

// streamViewers watch the stream at path, in which * is a camera. One leaves
// politely; the other stops reading, and much later is gone without a goodbye.
func (s *site) streamViewers(name, path string) []act {
	view := func(stalls bool) func(context.Context, *rand.Rand) error {
		return func(storm context.Context, dice *rand.Rand) error {
			call, lasts := "GET /api/v1/"+strings.Replace(path, "*", s.anyCamera(dice), 1), stay(dice)
			ctx, leave := context.WithCancel(storm)
			defer leave()
			if stalls {
				lasts *= 5
				ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
					socket := got.Conn.(*net.TCPConn)
					_, _ = socket.SetReadBuffer(4096), socket.SetLinger(0) // else the call fails too
				}})
			}
			defer time.AfterFunc(lasts, leave).Stop()
			response, err := s.open(ctx, call, nil)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if stalls {
				<-ctx.Done()
			} else if n, _ := io.Copy(io.Discard, response.Body); n == 0 {
				return errNothingSeen
			}
			return nil
		}
	}
	return []act{{name + " viewer", view(false)}, {name + " viewer, stalled", view(true)}}
}

// parting is how a WebRTC viewer's visit ends.
type parting int

const (
	leaves parting = iota
	vanishes
	neverConnects
)

func (s *site) webRTCViewers() []act {
	view := func(p parting) func(context.Context, *rand.Rand) error {
		return func(ctx context.Context, dice *rand.Rand) error {
			return s.watch(ctx, s.anyCamera(dice), stay(dice), p)
		}
	}
	return []act{{"WebRTC viewer", view(leaves)}, {"WebRTC viewer, vanished", view(vanishes)}, {"WebRTC viewer, never connected", view(neverConnects)}}
}

func (s *site) watch(ctx context.Context, camera string, lasts time.Duration, p parting) error {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer socket.Close()
	peer, err := newPeer(socket)
	if err != nil {
		return err
	}
	defer peer.Close()
	var seen atomic.Bool
	peer.OnTrack(func(track *webrtc.TrackRemote, _ *webrtc.RTPReceiver) {
		seen.Store(true)
		for err := error(nil); err == nil; {
			_, _, err = track.ReadRTP()
		}
	})

	response, err := s.open(ctx, "POST /api/v1/cameras/"+camera+"/whep", &body{"application/sdp", []byte(peer.LocalDescription().SDP)})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || p == neverConnects {
		return err
	}
	if err := peer.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: string(answer)}); err != nil {
		return err
	}
	if wait(ctx, lasts); p == vanishes {
		err = socket.Close()
	} else {
		_, err = s.read("DELETE "+response.Header.Get("Location"), nil)
	}
	if !seen.Load() {
		return errNothingSeen
	}
	return err
}

// newPeer has its offer ready, and sends from socket alone.
func newPeer(socket net.PacketConn) (*webrtc.PeerConnection, error) {
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	settings := webrtc.SettingEngine{LoggerFactory: quiet}
	settings.SetICEUDPMux(webrtc.NewICEUDPMux(quiet.NewLogger("udp"), socket))
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	peer, err := webrtc.NewAPI(webrtc.WithSettingEngine(settings)).NewPeerConnection(webrtc.Configuration{})
	if err != nil {
		return nil, err
	}
	_, noVideo := peer.AddTransceiverFromKind(webrtc.RTPCodecTypeVideo, webrtc.RTPTransceiverInit{Direction: webrtc.RTPTransceiverDirectionRecvonly})
	_, noScenes := peer.CreateDataChannel("scenes", nil)
	offer, noOffer := peer.CreateOffer(nil)
	gathered := webrtc.GatheringCompletePromise(peer)
	if err := errors.Join(noVideo, noScenes, noOffer, peer.SetLocalDescription(offer)); err != nil {
		return nil, errors.Join(err, peer.Close())
	}
	<-gathered
	return peer, nil
}
