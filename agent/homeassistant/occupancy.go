package homeassistant

import (
	"sync"
	"time"
)

// linger is how long a place counts as occupied after its last face, so that a
// turn of the head changes nothing.
const linger = 5 * time.Second

// occupancy is when each camera last had a face in view.
type occupancy struct{ seen sync.Map }

// SawFace tells that a camera has a face in view. It does not wait.
func (b *Bridge) SawFace(camera string) {
	was := b.occupancy.holds(camera)
	b.occupancy.seen.Store(camera, time.Now())
	if !was {
		b.stir()
	}
}

func (o *occupancy) holds(camera string) bool {
	at, ok := o.seen.Load(camera)
	return ok && time.Since(at.(time.Time)) < linger
}
