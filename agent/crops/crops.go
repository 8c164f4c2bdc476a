// Package crops keeps a small picture of the face in each event, for some days.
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
	usualLife = 7 * 24 * time.Hour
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
	life      atomic.Int64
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
	k := &Keeper{disk: disk, log: log, queue: make(chan *crop, maxPending), pending: map[string]*crop{}}
	k.SetLife(usualLife)
	return k
}

// SetLife says for how long a crop is served. With zero, none is taken.
func (k *Keeper) SetLife(life time.Duration) { k.life.Store(int64(life)) }

// Times are those of the first and the last crop on the disk, or zero if there is none.
func (k *Keeper) Times() (oldest, newest time.Time) {
	first, last := k.disk.Ends()
	return timeOf(first), timeOf(last)
}

// Expire deletes the crops of the events before a time.
func (k *Keeper) Expire(before time.Time) error { return k.disk.DeleteBefore(firstID(before)) }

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
	if k.life.Load() == 0 || e.Sighting == nil || frame.Pix == nil || e.Frame != frame.Index || e.Person == nil && !k.strangers.Load() {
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

// Run writes crops until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	for ctx.Err() == nil || len(k.queue) > 0 {
		select {
		case c := <-k.queue:
			k.save(c)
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
	if errors.Is(err, store.ErrNotFound) || event < firstID(time.Now().Add(-time.Duration(k.life.Load()))) {
		return nil, errNone
	}
	return picture, err
}

// firstID is the lowest id of an event of that time.
func firstID(at time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(ulid.Timestamp(at)) // a clock before 1970 leaves it zero
	return id.String()
}

func timeOf(event string) time.Time {
	id, err := ulid.Parse(event)
	if err != nil {
		return time.Time{}
	}
	return id.Timestamp()
}
