//go:build cgo && customenv

package main

import (
	"encoding/gob"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"golang.org/x/sys/unix"

	"lintel/capture/wire"
	"lintel/face"
)

const (
	// The least time between two frames, which halves 60 and 30 a second.
	encodedGap = 20 * time.Millisecond
	jpegGap    = 50 * time.Millisecond
	// Key frames are large, so viewers who join together share one.
	keyGap = 250 * time.Millisecond

	encoderNiceness = 10
	// FFmpeg may read this far past a picture's end.
	padding = 64
)

// preview makes the video that the daemon wishes for. Its goroutines end with the process.
type preview struct {
	wish     atomic.Pointer[wire.Wish]
	changed  chan struct{}
	pictures chan wire.Picture
	// One copy of a frame goes back and forth, so a busy encoder misses frames and holds none up.
	spare, filled chan *still
	// turned rules out the camera's own video, which the boxes would not fit.
	turned bool
}

type still struct {
	face.Image
	time time.Duration
}

// newPreview serves the daemon's socket. Without one, nothing is ever wished for.
func newPreview(job wire.Job) *preview {
	p := &preview{changed: make(chan struct{}, 1), pictures: make(chan wire.Picture, 64), spare: make(chan *still, 1), filled: make(chan *still, 1)}
	p.turned = job.Turn != wire.Turn{}
	p.wish.Store(new(wire.Wish))
	p.spare <- new(still)
	if job.PreviewFD != 0 {
		socket := os.NewFile(uintptr(job.PreviewFD), "preview")
		go p.readWishes(gob.NewDecoder(socket))
		go p.writePictures(gob.NewEncoder(socket))
		go p.encode(job.Hardware.Encoder)
	}
	return p
}

func (p *preview) readWishes(daemon *gob.Decoder) {
	for wish := new(wire.Wish); daemon.Decode(wish) == nil; wish = new(wire.Wish) {
		p.wish.Store(wish)
		select {
		case p.changed <- struct{}{}:
		default:
		}
	}
}

func (p *preview) writePictures(daemon *gob.Encoder) {
	for picture := range p.pictures {
		_ = daemon.Encode(picture) // the next frame shows that it has gone
	}
}

func (p *preview) WantsOriginal() bool { return !p.turned && p.wish.Load().Original }

func (p *preview) Send(picture wire.Picture) { p.pictures <- picture }

// offer copies a frame for the encoders, if they are wanted and idle.
func (p *preview) offer(s *slot, decoded time.Duration) {
	if wish := p.wish.Load(); !wish.Encoded && !wish.JPEG {
		return
	}
	select {
	case next := <-p.spare:
		next.Image = face.Image{Width: s.width, Height: s.height, Pix: append(next.Pix[:0], s.pix[:min(3*s.width*s.height+padding, len(s.pix))]...)}
		next.time = decoded
		p.filled <- next
	default:
	}
}

func (p *preview) encode(hardware string) {
	// When the cores are busy, decoding and recognition come first.
	runtime.LockOSThread()
	_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), encoderNiceness)

	video := stream{coding: wire.Encoded, encoder: &hardwareEncoder{elements: hardware, software: encoder{codec: h264Codec}, send: p.Send}, gap: encodedGap, send: p.Send}
	jpeg := stream{coding: wire.JPEG, encoder: &encoder{codec: jpegCodec}, gap: jpegGap, send: p.Send}
	for {
		var next *still
		select {
		case <-p.changed:
		case next = <-p.filled:
		}
		wish := p.wish.Load()
		video.step(wish.Encoded, wish.Key, next)
		jpeg.step(wish.JPEG, false, next)
		if next != nil {
			p.spare <- next
		}
	}
}

type compressor interface {
	encode(frame face.Image, wantKey bool) (data []byte, key bool, err error)
	close()
}

// stream is one coding of the frames.
type stream struct {
	coding  wire.Coding
	encoder compressor
	gap     time.Duration
	send    func(wire.Picture)

	last, lastKey time.Duration
	// failed keeps the encoder from being tried at every frame.
	failed bool
}

func (s *stream) step(wanted, wantKey bool, next *still) {
	if !wanted {
		s.encoder.close()
		s.failed = false
		return
	}
	if s.failed || next == nil || next.time-s.last < s.gap {
		return
	}
	data, key, err := s.encoder.encode(next.Image, wantKey && next.time-s.lastKey >= keyGap)
	parts := h264.AnnexB{data}
	if err == nil && s.coding == wire.Encoded {
		err = parts.Unmarshal(data)
	}
	if s.failed = err != nil; s.failed {
		s.send(wire.Picture{Coding: s.coding, Fault: err.Error()})
		return
	}
	if s.last = next.time; key {
		s.lastKey = next.time
	}
	s.send(wire.Picture{Coding: s.coding, Key: key, Time: next.time, Parts: parts})
}
