package broker

import (
	"errors"
	"sync"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
)

// maxOutboxBytes holds a replay of all the records, and what is said meanwhile.
const maxOutboxBytes = maxRecordBytes + 16<<20

var errTooSlow = errors.New("the client has fallen too far behind")

type message struct {
	topic    string
	payload  []byte
	retained bool
}

// size includes a share for the bookkeeping, so that tiny messages count too.
func (m message) size() int { return len(m.topic) + len(m.payload) + 512 }

// outbox sends one Lintel its messages in order, at QoS 0. mochi's own queue
// would copy each payload for each reader, and drop what did not fit unannounced.
type outbox struct {
	client *mochi.Client
	// writers counts the goroutines that empty outboxes.
	writers *sync.WaitGroup

	mu    sync.Mutex
	queue []message // the first is being written
	bytes int
}

// post never waits. A reader that would miss a message is disconnected instead.
func (o *outbox) post(m message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytes+m.size() > maxOutboxBytes {
		o.client.Stop(errTooSlow)
		return
	}
	if o.queue, o.bytes = append(o.queue, m), o.bytes+m.size(); len(o.queue) == 1 {
		o.writers.Go(func() { o.empty(m) })
	}
}

func (o *outbox) empty(m message) {
	for more := true; more; m, more = o.next() {
		_ = o.client.WritePacket(packets.Packet{ // fails only if the client has left
			FixedHeader: packets.FixedHeader{Type: packets.Publish, Retain: m.retained}, TopicName: m.topic, Payload: m.payload,
		})
	}
}

func (o *outbox) next() (message, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.bytes -= o.queue[0].size()
	o.queue[0] = message{}
	if o.queue = o.queue[1:]; len(o.queue) == 0 {
		o.queue = nil
		return message{}, false
	}
	return o.queue[0], true
}
