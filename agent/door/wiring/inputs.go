package wiring

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lintel/agent/access"
	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/firmware/gpio"
	"lintel/firmware/wiegand"
)

// maxDelay is how long a card or a key may wait in the kernel. After that, whoever showed it may have left.
const maxDelay = 2 * time.Second

var errReadLate = errors.New("a card or a key was dropped, as the board was too busy to read it in time")

func (h *Harness) input(name string, input door.Input, s gpio.Switch) spec {
	watched := watchSwitch(name, s, func(active bool) { h.door.Found(input, active) }, func(active bool) { h.door.Sense(input, active) })
	watched.unwired = func() { h.door.Found(input, false) }
	return watched
}

func (h *Harness) button(s gpio.Switch) spec {
	return watchSwitch("button", s, func(bool) {}, func(pressed bool) {
		if pressed {
			h.door.Ring()
		}
	})
}

func watchSwitch(name string, s gpio.Switch, found, changed func(active bool)) spec {
	if s.IsZero() {
		return spec{}
	}
	return spec{name: name, settings: fmt.Sprintf("%#v", s), claim: func(func(error)) (claimed, error) {
		in, err := gpio.OpenInput(s)
		if err != nil {
			return claimed{}, err
		}
		found(in.Initial())
		return claimed{run: func(ctx context.Context) error { return in.Run(ctx, func(c gpio.Change) { changed(c.Active) }) }}, nil
	}}
}

func (h *Harness) doorbell(b config.Button) spec {
	if b.Topic == "" {
		return spec{}
	}
	heard := func(payload []byte) {
		// An empty message only clears a retained one.
		if len(payload) > 0 && (b.Payload == "" || string(payload) == b.Payload) {
			h.door.Ring()
		}
	}
	return spec{name: "doorbell", settings: fmt.Sprintf("%q %q", b.Topic, b.Payload), claim: func(func(error)) (claimed, error) {
		return claimed{run: func(ctx context.Context) error {
			h.site.MQTT.Listen(ctx, b.Topic, heard)
			return nil
		}}, nil
	}}
}

func (h *Harness) reader(in wiegand.In) spec {
	if in.IsZero() {
		return spec{}
	}
	return spec{name: "reader", settings: fmt.Sprintf("%#v", in), claim: func(report func(error)) (claimed, error) {
		reader, err := wiegand.OpenReader(in)
		if err != nil {
			return claimed{}, err
		}
		mishap, stop := passing(report)
		read := func(r wiegand.Reading) {
			switch {
			case time.Since(r.At) > maxDelay:
				r.Err = errReadLate
				h.door.Key('*') // What is left of a PIN would cost a try.
			case r.Key != 0:
				h.door.Key(r.Key)
			case r.Err == nil:
				var card access.Card
				if card, r.Err = access.ReadCard(r.Frame); r.Err == nil {
					h.door.Card(card)
				}
			}
			mishap(r.Err)
		}
		return claimed{run: func(ctx context.Context) error {
			defer stop()
			return reader.Run(ctx, read)
		}}, nil
	}}
}
