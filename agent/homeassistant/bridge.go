// Package homeassistant shows Lintel to Home Assistant by MQTT device
// discovery, and takes the commands of its locks.
package homeassistant

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"lintel/agent/door"
	"lintel/agent/health"
	"lintel/agent/journal"
	"lintel/agent/mqtt"
)

const (
	// birthTopic is where Home Assistant says that it has started, whatever the prefix.
	birthTopic = "homeassistant/status"
	// refresh is how often the parts that announce no changes are looked at.
	refresh = time.Second
)

// Options joins a bridge to the daemon.
type Options struct {
	Device string
	// Prefix is Home Assistant's discovery prefix.
	Prefix string
	// Disabled withdraws the device. Doors still take commands.
	Disabled bool
	// Version is Lintel's, and Console its address, if others can reach it.
	Version, Console string
	DataDir          string

	MQTT    *mqtt.Publisher
	Journal *journal.Log
	Names   journal.Names
	Doors   door.Controls
	Updates Updates
	Cameras func() []string
	Faults  func() []health.Fault
	// ClockTrusted reports whether a command's expiry can be judged.
	ClockTrusted func() bool
	Log          *slog.Logger
}

// Bridge keeps Home Assistant up to date.
type Bridge struct {
	Options
	topics     topics
	started    time.Time
	events     *journal.Reader
	occupancy  occupancy
	lastPerson lastPerson
	offer      offer
	stirred    chan struct{}
}

// New returns a bridge that passes on the events from now on.
func New(o Options) *Bridge {
	return &Bridge{
		Options: o, topics: topicsOf(o.Prefix, o.Device), started: time.Now(),
		events: o.Journal.FromNow(), stirred: make(chan struct{}, 1),
	}
}

// Run works until ctx ends. No fault of the broker or of Home Assistant ends it.
func (b *Bridge) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { b.obey(ctx) })

	announced := loadRegister(b.DataDir, b.topics.config, b.Log)
	if b.Disabled {
		b.withdraw(announced)
		return nil
	}
	workers.Go(func() { b.forwardEvents(ctx) })
	workers.Go(func() { b.takeInstalls(ctx) })
	births, cancel := b.MQTT.Subscribe(birthTopic)
	defer cancel()
	tick := time.NewTicker(refresh)
	defer tick.Stop()
	for {
		doorsChanged := b.Doors.Changed()
		b.show(announced)
		b.tellLastPerson(ctx)
		select {
		case m := <-births:
			if string(m.Payload) == mqtt.Online && !m.Retained {
				b.greet(ctx, announced)
			}
		case <-doorsChanged:
		case <-b.stirred:
		case <-tick.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// stir has the state published without waiting for the next refresh.
func (b *Bridge) stir() {
	select {
	case b.stirred <- struct{}{}:
	default:
	}
}

// send publishes what is not retained. A stop lets it finish, as breaking it
// off would reset the connection.
func (b *Bridge) send(ctx context.Context, topic string, within time.Duration, v any) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), within)
	defer cancel()
	err := b.MQTT.Send(ctx, topic, encode(v))
	if err != nil {
		b.Log.Debug("a message for Home Assistant was dropped", "topic", topic, "error", err)
	}
	return err == nil
}

func encode(v any) []byte {
	text, _ := json.Marshal(v) // plain values, and events that the journal has encoded before
	return text
}
