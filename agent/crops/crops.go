// Package crops keeps a small picture of the face in each event, for a week.
package crops

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"

	"lintel/agent/event"
	"lintel/agent/refusal"
	"lintel/capture/photo"
	"lintel/face"
	"lintel/store"
)

const (
	life = 7 * 24 * time.Hour
	// limit bounds the disk that a busy door takes.
	limit = 20_000
	// maxPending bounds the memory that a stalled disk takes.
	maxPending = 64
)

var errNone = refusal.NotFound.Errorf("no crop is kept of this event")

// Keeper takes crops from the cameras, and writes them behind their backs.
type Keeper struct {
	disk      *store.Sightings
	log       *slog.Logger
	strangers atomic.Bool
	queue     chan *crop

	mu      sync.Mutex
	pending map[string]*crop
}

type crop struct {
	event, owner string
	picture      face.Image
	saved        chan struct{}
}

// New returns a keeper that takes no strangers' crops.
func New(disk *store.Sightings, log *slog.Logger) *Keeper {
	return &Keeper{disk: disk, log: log, queue: make(chan *crop, maxPending), pending: map[string]*crop{}}
}

// AllowStrangers says whether events without a person keep a crop. No erases those kept.
func (k *Keeper) AllowStrangers(allow bool) error {
	err := k.disk.AllowStrangers(allow)
	k.strangers.Store(allow && err == nil)
	return err
}

// Publish publishes the events that a frame caused, and only then cuts their
// crops from it. Whoever hears of an event can already ask for its crop.
func (k *Keeper) Publish(events []event.Event, frame face.Frame, publish func(event.Event)) {
	for _, e := range events {
		if c := k.expect(e, frame); c != nil {
			defer func() {
				c.picture = Of(frame.Image, e.Sighting)
				k.queue <- c
			}()
		}
		publish(e)
	}
}

// Keep takes the crop of an event that is about to be published. It never waits.
func (k *Keeper) Keep(e event.Event, picture face.Image) {
	if c := k.expect(e, face.Frame{Image: picture, Index: e.Frame}); c != nil {
		c.picture = picture
		k.queue <- c
	}
}

// Of cuts the crop of a sighting from its frame.
func Of(frame face.Image, s *event.Sighting) face.Image {
	return Cut(frame, face.Box{X: float32(s.Box[0]), Y: float32(s.Box[1]), W: float32(s.Box[2]), H: float32(s.Box[3])})
}

func (k *Keeper) expect(e event.Event, frame face.Frame) *crop {
	// An event about an earlier frame is about a face that has left.
	if e.Sighting == nil || frame.Pix == nil || e.Frame != frame.Index || e.Person == nil && !k.strangers.Load() {
		return nil
	}
	c := &crop{event: e.ID, owner: store.Strangers, saved: make(chan struct{})}
	if e.Person != nil {
		c.owner = e.Person.ID
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.pending) == maxPending {
		return nil
	}
	k.pending[e.ID] = c
	return c
}

// Run writes crops and deletes the old ones, until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	sweep := time.NewTimer(0)
	defer sweep.Stop()
	for ctx.Err() == nil || len(k.queue) > 0 {
		select {
		case c := <-k.queue:
			k.save(c)
		case <-sweep.C:
			if err := k.disk.DeleteBefore(oldest()); err != nil {
				k.log.Warn("old crops could not be deleted", "error", err)
			}
			sweep.Reset(time.Hour)
		case <-ctx.Done():
		}
	}
	return nil
}

func (k *Keeper) save(c *crop) {
	if err := k.disk.Put(c.event, c.owner, photo.JPEG(c.picture), limit); err != nil && !errors.Is(err, store.ErrNotFound) {
		k.log.Warn("an event's crop could not be saved", "error", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.pending, c.event)
	close(c.saved)
}

// Has reports whether an event has a crop, or is about to.
func (k *Keeper) Has(event string) bool {
	if k.awaited(event) != nil {
		return true
	}
	_, err := k.read(event)
	return err == nil
}

// Get returns an event's crop, as a JPEG.
func (k *Keeper) Get(ctx context.Context, event string) ([]byte, error) {
	if c := k.awaited(event); c != nil {
		select {
		case <-c.saved:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return k.read(event)
}

func (k *Keeper) awaited(event string) *crop {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.pending[event]
}

func (k *Keeper) read(event string) ([]byte, error) {
	picture, err := k.disk.Get(event)
	if errors.Is(err, store.ErrNotFound) || event < oldest() {
		return nil, errNone
	}
	return picture, err
}

// oldest is the lowest id of an event whose crop is still kept.
func oldest() string {
	var id ulid.ULID
	_ = id.SetTime(ulid.Timestamp(time.Now().Add(-life))) // a clock before 1970 leaves it zero
	return id.String()
}
