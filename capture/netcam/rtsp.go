package netcam

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
	"github.com/pion/rtp"

	"lintel/capture/wire"
)

// Room for keyPatience of a camera at 35 Mbit/s.
const queuedPackets = 8192

// RTSP is a session that is ready to play a camera's video, and not its sound.
type RTSP struct {
	// Software and Hardware are GStreamer elements that turn what Relay writes
	// into pictures. Hardware is empty unless the board decodes this codec.
	Software, Hardware string

	client  *gortsplib.Client
	media   *description.Media
	format  format.Format
	backlog backlog
}

// DialRTSP signs in and sets the video up, over TCP, which loses no packets.
func DialRTSP(job wire.Job) (*RTSP, error) {
	return withLogins(job.Logins, func(login wire.Login) (*RTSP, error) {
		address, err := url.Parse(job.Target)
		if err != nil {
			return nil, connectFault(err)
		}
		if login.User != "" {
			address.User = url.UserPassword(login.User, login.Password)
		}
		s := &RTSP{client: &gortsplib.Client{
			Scheme: address.Scheme, Host: address.Host, Protocol: new(gortsplib.ProtocolTCP),
			TLSConfig: trust(job.Fingerprint), ReadTimeout: timeout, WriteTimeout: timeout, UserAgent: "Lintel",
		}}
		if err := s.client.Start(); err != nil {
			return nil, connectFault(err)
		}
		if err := s.setUp((*base.URL)(address), job.Hardware); err != nil {
			s.Close()
			return nil, rtspFault(err)
		}
		return s, nil
	})
}

func (s *RTSP) setUp(address *base.URL, hardware wire.Hardware) error {
	offer, _, err := s.client.Describe(address)
	if err != nil {
		return err
	}
	for _, s.media = range offer.Medias {
		for _, s.format = range s.media.Formats {
			if s.Software, s.Hardware = decodersFor(s.format, hardware); s.Software != "" {
				_, err := s.client.Setup(offer.BaseURL, s.media, 0, 0)
				return err
			}
		}
	}
	return &wire.Fault{Step: wire.Stream, Cause: "the stream has no H.264, H.265 or MJPEG video; choose one in the camera's settings"}
}

func rtspFault(err error) error {
	if status, ok := errors.AsType[liberrors.ErrClientBadStatusCode](err); ok {
		return statusFault(int(status.Code))
	}
	return connectFault(err)
}

// decodersFor gives none for a format that is not video that Lintel reads. Each
// in software has one thread, as every further one would hold a frame back.
func decodersFor(video format.Format, board wire.Hardware) (software, hardware string) {
	var encoding, unpack string
	switch f := video.(type) {
	case *format.H264:
		encoding = "H264" + parameter("sprop-parameter-sets", f.SPS, f.PPS)
		unpack = "rtph264depay wait-for-keyframe=true ! video/x-h264,stream-format=byte-stream,alignment=au"
		software, hardware = "avdec_h264 max-threads=1 output-corrupt=false", board.H264
	case *format.H265:
		encoding = "H265" + parameter("sprop-vps", f.VPS) + parameter("sprop-sps", f.SPS) + parameter("sprop-pps", f.PPS)
		unpack = "rtph265depay ! video/x-h265,stream-format=byte-stream,alignment=au"
		software, hardware = "avdec_h265 max-threads=1 output-corrupt=false", board.H265
	case *format.MJPEG:
		encoding, unpack, software = "JPEG", "rtpjpegdepay", "jpegdec"
	default:
		return "", ""
	}
	stream := fmt.Sprintf("application/x-rtp-stream,media=video,clock-rate=90000,encoding-name=%s ! rtpstreamdepay ! %s ! ", encoding, unpack)
	if hardware != "" {
		hardware = stream + hardware
	}
	return stream + software, hardware
}

// parameter passes on parameter sets that some cameras send only in the
// description. They are encoded afresh, so no camera's text enters a pipeline.
func parameter(name string, sets ...[]byte) string {
	var encoded []string
	for _, set := range sets {
		if len(set) == 0 {
			return ""
		}
		encoded = append(encoded, base64.StdEncoding.EncodeToString(set))
	}
	return fmt.Sprintf(`,%s=(string)"%s"`, name, strings.Join(encoded, ","))
}

// Relay plays the video and writes its RTP packets, each after its length
// (RFC 4571), until the camera or the reader fails. The preview has its frames
// straight from the network, ahead of the decoder.
func (s *RTSP) Relay(w io.Writer, preview Preview) error {
	type arrival struct {
		packet *rtp.Packet
		time   time.Time
	}
	queue, returned := make(chan arrival, queuedPackets), make(chan struct{})
	defer close(returned)
	original := newOriginal(s.format, preview)
	s.client.OnPacketRTP(s.media, s.format, func(packet *rtp.Packet) {
		original.add(packet)
		select {
		case queue <- arrival{packet, time.Now()}:
		case <-returned:
		}
	})
	if _, err := s.client.Play(nil); err != nil {
		return rtspFault(err)
	}
	var lost error
	go func() { // ends with Close
		lost = s.client.Wait()
		close(queue)
	}()

	var pending []byte
	var late lateness
	for next := range queue {
		if late.tooLate(next.time, next.packet.Timestamp) {
			return errHeldUp
		}
		// In H.264 and H.265, gortsplib says that the two times agree at key frames alone.
		if admitted, err := s.backlog.admit(time.Now(), next.time, next.packet.Timestamp, s.format.PTSEqualsDTS(next.packet)); err != nil {
			return err
		} else if !admitted {
			continue
		}
		size := next.packet.MarshalSize()
		pending = append(binary.BigEndian.AppendUint16(pending, uint16(size)), make([]byte, size)...)
		if _, err := next.packet.MarshalTo(pending[len(pending)-size:]); err != nil {
			return err
		}
		// One write for a frame wakes the decoder once.
		if next.packet.Marker || len(pending) > 1<<15 {
			if _, err := w.Write(pending); err != nil {
				return err
			}
			pending = pending[:0]
		}
	}
	return lostFault(lost)
}

// Skipped counts the frames that the decoder was spared since the last call. Any goroutine may call it.
func (s *RTSP) Skipped() int { return int(s.backlog.skipped.Swap(0)) }

// Close ends the session.
func (s *RTSP) Close() { s.client.Close() }
