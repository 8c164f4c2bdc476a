package preview

import "lintel/capture/wire"

// medium is what a viewer takes, besides scenes.
type medium int

const (
	scenesOnly medium = iota
	video
	jpegs
)

// A viewer further behind than about a second starts afresh.
const queuedPictures = 32

// viewer chooses the pictures for one stream. The feed's mutex guards it.
//
// A camera cannot be asked for a key frame. So a viewer who needs one gets it
// from the encoder at once, and moves to the camera's own video, if there is
// any, at its next key frame. The encoder stops when the last has moved.
type viewer struct {
	medium   medium
	pictures chan *picture
	scenes   chan []byte

	// source is the coding being sent, or 0 until there is a key frame.
	source   wire.Coding
	needsKey bool
}

func newViewer(m medium) *viewer {
	v := &viewer{medium: m, pictures: make(chan *picture, 1), scenes: make(chan []byte, 4)}
	if m == video {
		v.pictures, v.needsKey = make(chan *picture, queuedPictures), true
	}
	return v
}

func (v *viewer) addNeeds(wish *wire.Wish) {
	wish.JPEG = wish.JPEG || v.medium == jpegs
	wish.Original = wish.Original || v.medium == video
	wish.Encoded = wish.Encoded || v.needsKey || v.source == wire.Encoded
	wish.Key = wish.Key || v.needsKey
}

// offer never blocks.
func (v *viewer) offer(p *picture) {
	switch {
	case len(p.Parts) == 0:
		if p.Coding == v.source {
			v.source, v.needsKey = 0, true
		}
	case p.Coding == wire.JPEG:
		if v.medium == jpegs {
			pushNewest(v.pictures, p)
		}
	case v.medium == video:
		v.offerVideo(p)
	}
}

func (v *viewer) offerVideo(p *picture) {
	if p.Key && (p.Coding == wire.Original || v.needsKey) {
		v.source, v.needsKey = p.Coding, false
	}
	if p.Coding != v.source {
		return
	}
	select {
	case v.pictures <- p:
	default:
		v.source, v.needsKey = 0, true
	}
}

// pushNewest makes room by dropping the oldest. The queue must have no other sender.
func pushNewest[T any](queue chan T, value T) {
	if len(queue) == cap(queue) {
		select {
		case <-queue:
		default:
		}
	}
	queue <- value
}
