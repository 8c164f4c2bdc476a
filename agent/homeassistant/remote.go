package homeassistant

import (
	"bytes"
	"context"
	"slices"
	"time"

	"lintel/agent/door"
	"lintel/agent/event"
	"lintel/agent/mqtt"
)

const (
	// asker is the `by` of a command's event. A broker does not say who published.
	asker = "mqtt"
	// commandPace keeps a flood of commands from pushing the journal's history out.
	commandPace = 100 * time.Millisecond
	// confirmTimeout is how long the broker has to say that a command is not retained.
	confirmTimeout = 2 * time.Second
)

// remote carries out the doors' commands, one at a time.
type remote struct {
	*Bridge
	ledger ledger
	// asked is the command whose replay is about to come, and is no second one.
	asked []byte
}

func (b *Bridge) obey(ctx context.Context) {
	// A site without doors needs no right to their topics.
	for changed := b.Doors.Changed(); len(b.Doors.Doors()) == 0; changed = b.Doors.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
	commands, cancel := b.MQTT.Subscribe(CommandTopic(b.Device, "+"))
	defer cancel()
	r := remote{Bridge: b, ledger: ledger{expiries: map[string]time.Time{}}}
	for {
		select {
		case m := <-commands:
			r.take(ctx, m)
			time.Sleep(commandPace)
		case <-ctx.Done():
			return
		}
	}
}

func (r *remote) take(ctx context.Context, m mqtt.Message) {
	doors := r.Doors.Doors()
	i := slices.IndexFunc(doors, func(d door.Status) bool { return m.Topic == CommandTopic(r.Device, d.Name) })
	switch {
	case len(m.Payload) == 0: // a retained one being cleared
		return
	case i < 0:
		r.Log.Warn("a command came for a door that does not exist", "topic", m.Topic)
		return
	case m.Retained:
		r.MQTT.Retain(m.Topic, nil) // or it would come again with each connection
		if bytes.Equal(m.Payload, r.asked) {
			r.asked = nil
			return
		}
	}
	d := doors[i]
	c, why := r.judge(ctx, m)
	if why == "" && c.Action == lockAction && !d.RemoteUnlock {
		why = remoteOff // an unlock is for the door to refuse
	}
	if why != "" {
		r.deny(d, why)
		return
	}
	ctx, cancel := context.WithDeadline(ctx, c.Expires)
	defer cancel()
	var err error
	if c.Action == unlockAction {
		err = r.Doors.Unlock(ctx, door.Remote{Door: d.Name, By: asker})
	} else {
		err = r.Doors.Lock(ctx, d.Name)
	}
	if err != nil {
		r.Log.Warn("a door refused a command", "door", d.Name, "error", err)
	}
}

func (r *remote) judge(ctx context.Context, m mqtt.Message) (command, reason) {
	c, ok := parseCommand(m.Payload)
	switch {
	case m.Retained:
		return c, retained
	case !ok:
		return c, malformed
	case !r.ClockTrusted():
		return c, clockUntrusted
	}
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	kept, err := r.MQTT.IsRetained(ctx, m)
	// After the wait, so that the expiry counts it; whatever the answer, so that the id is spent.
	why := r.ledger.admit(c, time.Now(), time.Since(r.started))
	switch {
	case kept:
		r.asked = m.Payload
		return c, retained
	case err != nil && why == "":
		return c, unconfirmed
	}
	return c, why
}

func (r *remote) deny(d door.Status, why reason) {
	e := event.New(event.Denied, r.Device, time.Now())
	e.Door, e.Shadow, e.Reason, e.Decision = d.Name, d.Shadow, string(why), &event.Decision{Method: event.ByRemote, By: asker}
	r.Journal.Append(e)
	r.Log.Warn("a command was refused", "door", d.Name, "reason", why)
}
