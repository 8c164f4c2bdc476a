package capture

import (
	"encoding/gob"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"lintel/capture/wire"
)

// Tap is a camera's compressed video, for a preview. The child makes none
// until it is wished for.
type Tap struct {
	// changed wakes the goroutine that tells the child.
	changed chan struct{}

	mutex   sync.Mutex
	wish    wire.Wish
	receive func(wire.Picture, time.Time)
}

// Tap returns the camera's one tap.
func (c *Camera) Tap() *Tap { return &c.tap }

// Receive has f called with each picture and its time, which is on the clock
// of Frame.Time. f may keep the picture, and must not block.
func (t *Tap) Receive(f func(wire.Picture, time.Time)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.receive = f
}

// Wish says what to make from now on. It never blocks, and outlasts restarts of the child.
func (t *Tap) Wish(wish wire.Wish) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if wish != t.wish {
		t.wish = wish
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

// open returns a socket for one child, and a function that hangs up on it.
func (t *Tap) open() (theirs *os.File, hangUp func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket for the preview: %w", err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "preview"), os.NewFile(uintptr(pair[1]), "preview")
	ended := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { t.sendWishes(gob.NewEncoder(ours), ended) })
	running.Go(func() { t.readPictures(gob.NewDecoder(ours)) })
	return theirs, func() {
		close(ended)
		_, _ = ours.Close(), theirs.Close()
		running.Wait()
	}, nil
}

func (t *Tap) sendWishes(child *gob.Encoder, ended <-chan struct{}) {
	for {
		t.mutex.Lock()
		wish := t.wish
		t.mutex.Unlock()
		if child.Encode(wish) != nil {
			return
		}
		select {
		case <-ended:
			return
		case <-t.changed:
		}
	}
}

func (t *Tap) readPictures(child *gob.Decoder) {
	for {
		var picture wire.Picture
		if child.Decode(&picture) != nil {
			// The next child may find the camera set to another codec.
			t.deliver(wire.Picture{Coding: wire.Original})
			return
		}
		t.deliver(picture)
	}
}

func (t *Tap) deliver(picture wire.Picture) {
	t.mutex.Lock()
	receive := t.receive
	t.mutex.Unlock()
	if receive != nil {
		receive(picture, wire.Clock(picture.Time))
	}
}
