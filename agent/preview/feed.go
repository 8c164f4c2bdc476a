package preview

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/pion/rtp"

	"lintel/agent/watch"
	"lintel/capture"
	"lintel/capture/wire"
)

const (
	clockRate = 90000
	// With its headers, a packet fits the 1280 bytes that any tunnel carries.
	payloadSize = 1180
)

// Feed hands one camera's pictures and scenes to its viewers.
type Feed struct {
	server *Server
	name   string
	camera *capture.Camera
	ctx    context.Context
	stop   context.CancelFunc
	epoch  time.Time
	still  still

	// mutex is never held over anything that waits.
	mutex   sync.Mutex
	viewers map[*viewer]struct{}
}

// picture is a compressed frame that all viewers share.
type picture struct {
	wire.Picture
	stamp uint32
	// packets cuts H.264 up, once.
	packets func() ([]*rtp.Packet, error)
}

func newFeed(server *Server, name string, camera *capture.Camera) *Feed {
	f := &Feed{server: server, name: name, camera: camera, epoch: time.Now(), viewers: map[*viewer]struct{}{}}
	f.ctx, f.stop = context.WithCancel(server.ctx)
	camera.Tap().Receive(f.receive)
	return f
}

// Close ends the camera's streams, and withdraws its name.
func (f *Feed) Close() {
	f.server.detach(f)
	f.stop()
}

// Show sends the viewers what is believed of a frame. It never blocks.
func (f *Feed) Show(scene watch.Scene) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.viewers) == 0 {
		return
	}
	message, _ := json.Marshal(struct { // strings and integers cannot fail
		watch.Scene
		Stamp uint32 `json:"stamp"`
	}{scene, f.stamp(scene.Time)})
	for v := range f.viewers {
		pushNewest(v.scenes, message)
	}
}

// stamp is a time as RTP counts it. Pictures and scenes share this clock.
func (f *Feed) stamp(t time.Time) uint32 {
	return uint32(t.Sub(f.epoch).Microseconds() * (clockRate / 1000) / 1000)
}

func (f *Feed) receive(coded wire.Picture, at time.Time) {
	if coded.Fault != "" {
		f.server.options.Log.Warn("the preview's encoder failed", "camera", f.name, "cause", coded.Fault)
	}
	p := &picture{Picture: coded, stamp: f.stamp(at), packets: sync.OnceValues(func() ([]*rtp.Packet, error) {
		cutter := rtph264.Encoder{PacketizationMode: 1, PayloadMaxSize: payloadSize}
		if err := cutter.Init(); err != nil {
			return nil, err
		}
		return cutter.Encode(coded.Parts)
	})}
	f.change(func() {
		for v := range f.viewers {
			v.offer(p)
		}
	})
}

func (f *Feed) join(v *viewer)  { f.change(func() { f.viewers[v] = struct{}{} }) }
func (f *Feed) leave(v *viewer) { f.change(func() { delete(f.viewers, v) }) }

// change edits the viewers, and tells the camera what they then need.
func (f *Feed) change(edit func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	edit()
	var wish wire.Wish
	for v := range f.viewers {
		v.addNeeds(&wish)
	}
	f.camera.Tap().Wish(wish)
}
