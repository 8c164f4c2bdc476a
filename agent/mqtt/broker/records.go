package broker

import (
	"fmt"
	"sync"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
)

const (
	maxRecords     = 20_000
	maxRecordBytes = 64 << 20
)

var errFull = fmt.Errorf("the embedded broker is full, at %d retained records or %d MB, so a door that was away cannot catch up; move the site to a broker of your own", maxRecords, maxRecordBytes>>20)

// records are the fleet's retained messages. They lie apart from the server's,
// so that they reach each reader through its outbox.
type records struct {
	onFull func(error)

	// mu also keeps a replay from crossing a newer message.
	mu    sync.Mutex
	index *mochi.TopicsIndex
	bytes int
}

// publish passes a message on, and keeps it if it is retained.
func (r *records) publish(m message, readers func(topic string) []*outbox) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.retained {
		r.keep(m)
	}
	for _, reader := range readers(m.topic) {
		reader.post(message{topic: m.topic, payload: m.payload})
	}
}

// keep drops the topic's old record even if there is no room for the new.
func (r *records) keep(m message) {
	if old, ok := r.index.Retained.Get(m.topic); ok {
		r.bytes -= message{topic: m.topic, payload: old.Payload}.size()
		r.index.RetainMessage(packets.Packet{TopicName: m.topic})
	}
	switch {
	case len(m.payload) == 0:
	case r.index.Retained.Len() == maxRecords || r.bytes+m.size() > maxRecordBytes:
		r.onFull(errFull)
	default:
		r.bytes += m.size()
		r.index.RetainMessage(packets.Packet{TopicName: m.topic, Payload: m.payload})
	}
}

func (r *records) replay(filter string, to *outbox) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pk := range r.index.Messages(filter) {
		to.post(message{pk.TopicName, pk.Payload, true})
	}
}
