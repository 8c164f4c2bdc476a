package preview

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/webrtc/v4"
	"golang.org/x/net/netutil"
)

const (
	// A viewer who is silent for twice this long has vanished.
	silence = 4 * time.Second
	// Room for a large key frame, and too little to fall far behind.
	tcpBacklog = 1 << 20
)

// Viewers offer some of these. The first is what the encoder makes; a decoder
// follows the stream's own parameters, whichever was agreed.
var h264Profiles = []string{"42e01f", "42001f", "4d001f", "640c1f", "64001f"}

// port is the one UDP and TCP port that all sessions share.
type port struct {
	*webrtc.API
	address *net.TCPAddr
	udp     ice.UDPMux
	tcp     ice.TCPMux
}

func openPort(address string, maxViewers int) (*port, error) {
	media, interceptors, err := newMedia()
	if err != nil {
		return nil, err
	}
	tcp, udp, err := listenOnBoth(address)
	if err != nil {
		return nil, err
	}
	// pion logs each stray packet, and nothing that a user can act on.
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	p := &port{
		address: tcp.Addr().(*net.TCPAddr),
		udp:     webrtc.NewICEUDPMux(quiet.NewLogger("udp"), udp),
		tcp: ice.NewTCPMuxDefault(ice.TCPMuxParams{
			Listener: netutil.LimitListener(tcp, 8*maxViewers), Logger: quiet.NewLogger("tcp"), ReadBufferSize: 8, WriteBufferSize: tcpBacklog,
			FirstStunBindTimeout: silence, AliveDurationForConnFromStun: silence,
		}),
	}

	settings := webrtc.SettingEngine{LoggerFactory: quiet}
	settings.SetICEUDPMux(p.udp)
	settings.SetICETCPMux(p.tcp)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6, webrtc.NetworkTypeTCP4, webrtc.NetworkTypeTCP6})
	settings.SetIncludeLoopbackCandidate(true)
	// A lite agent only answers, so it sends nothing to an address that an offer names.
	settings.SetLite(true)
	settings.DisableActiveTCP(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetICETimeouts(silence, silence, silence/2)
	settings.SetDTLSRetransmissionInterval(100 * time.Millisecond)
	settings.SetSCTPMaxReceiveBufferSize(64 << 10) // viewers have nothing to say
	p.API = webrtc.NewAPI(webrtc.WithSettingEngine(settings), webrtc.WithMediaEngine(media), webrtc.WithInterceptorRegistry(interceptors))
	return p, nil
}

func listenOnBoth(address string) (net.Listener, *net.UDPConn, error) {
	for tries := 1; ; tries++ {
		tcp, err := net.Listen("tcp", address)
		if err != nil {
			return nil, nil, err
		}
		udp, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(tcp.Addr().(*net.TCPAddr).AddrPort()))
		if err == nil {
			return tcp, udp, nil
		}
		_ = tcp.Close()
		// A port that was free for TCP may be taken for UDP.
		if !strings.HasSuffix(address, ":0") || !errors.Is(err, syscall.EADDRINUSE) || tries == 10 {
			return nil, nil, err
		}
	}
}

func h264(profile string) webrtc.RTPCodecCapability {
	return webrtc.RTPCodecCapability{
		MimeType: webrtc.MimeTypeH264, ClockRate: clockRate,
		SDPFmtpLine: "level-asymmetry-allowed=1;packetization-mode=1;profile-level-id=" + profile,
	}
}

// newMedia sends lost packets again, and leaves out the rest of pion's work on each packet.
func newMedia() (*webrtc.MediaEngine, *interceptor.Registry, error) {
	media, interceptors := new(webrtc.MediaEngine), new(interceptor.Registry)
	for i, profile := range h264Profiles {
		codec := webrtc.RTPCodecParameters{RTPCodecCapability: h264(profile), PayloadType: webrtc.PayloadType(96 + i)}
		if err := media.RegisterCodec(codec, webrtc.RTPCodecTypeVideo); err != nil {
			return nil, nil, fmt.Errorf("register H.264: %w", err)
		}
	}
	// No sound is sent, but a browser cannot bundle video with a first section that was refused.
	opus := webrtc.RTPCodecCapability{MimeType: webrtc.MimeTypeOpus, ClockRate: 48000, Channels: 2}
	if err := media.RegisterCodec(webrtc.RTPCodecParameters{RTPCodecCapability: opus, PayloadType: 111}, webrtc.RTPCodecTypeAudio); err != nil {
		return nil, nil, fmt.Errorf("register Opus: %w", err)
	}
	media.RegisterFeedback(webrtc.RTCPFeedback{Type: webrtc.TypeRTCPFBCCM, Parameter: "fir"}, webrtc.RTPCodecTypeVideo)
	return media, interceptors, errors.Join(webrtc.ConfigureNack(media, interceptors), webrtc.ConfigureRTCPReports(interceptors))
}

func (p *port) close() { _, _ = p.udp.Close(), p.tcp.Close() }
