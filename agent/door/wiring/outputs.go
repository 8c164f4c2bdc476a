package wiring

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lintel/agent/mqtt"
	"lintel/firmware/gpio"
	"lintel/firmware/relay"
)

// pin is a line that follows one part of a demand.
type pin struct {
	line    *gpio.Output
	follows func(Demand) bool
	active  bool
	failed  chan error
}

func (h *Harness) pin(name string, settings gpio.Pin, follows func(Demand) bool) spec {
	if settings.IsZero() {
		return spec{}
	}
	return spec{name: name, settings: fmt.Sprintf("%#v", settings), claim: func(func(error)) (claimed, error) {
		line, err := gpio.OpenOutput(settings)
		if err != nil {
			return claimed{}, err
		}
		if advice := line.Advice(); advice != "" {
			h.site.Log.Info(advice, "part", name)
		}
		p := &pin{line: line, follows: follows, failed: make(chan error, 1)}
		return claimed{output: p, run: p.hold}, nil
	}}
}

func (p *pin) Drive(d Demand) {
	if active := p.follows(d); active != p.active {
		if err := p.line.Set(active); err == nil {
			p.active = active
		} else if len(p.failed) == 0 {
			p.failed <- err
		}
	}
}

// hold ends at a failure, so that the line is claimed anew, at its idle level.
func (p *pin) hold(ctx context.Context) (err error) {
	select {
	case err = <-p.failed:
	case <-ctx.Done():
	}
	return errors.Join(err, p.line.Close())
}

// connectsWithin is how long the first connection to the broker may take.
const connectsWithin = 5 * time.Second

// networkRelay passes on each change of the lock's demand.
type networkRelay struct {
	*relay.Relay
	last Demand
}

func (h *Harness) relay(s relay.Settings) spec {
	if s.IsZero() {
		return spec{}
	}
	return spec{name: "relay", settings: fmt.Sprintf("%+v %q %q", s, s.URL.Reveal(), s.Password.Reveal()), claim: func(report func(error)) (claimed, error) {
		r, err := relay.New(s, h.site.MQTT)
		return claimed{output: &networkRelay{Relay: r}, run: func(ctx context.Context) error {
			began := time.Now()
			r.Run(ctx, func(o relay.Outcome) {
				// A relay starts before the broker's connection does, which is no fault.
				if o.Unlock || !errors.Is(o.Err, mqtt.ErrNotConnected) || time.Since(began) > connectsWithin {
					report(o.Err)
				}
			})
			return nil
		}}, err
	}}
}

func (r *networkRelay) Drive(d Demand) {
	switch {
	case d.Unlocked == r.last.Unlocked && d.Until.Equal(r.last.Until):
	case !d.Unlocked:
		r.Lock()
	case d.Until.IsZero():
		r.Hold()
	default:
		r.Unlock(time.Until(d.Until))
	}
	r.last = d
}
