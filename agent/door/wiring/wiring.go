// Package wiring joins a door to its pins, its relay or its panel. Each part is
// claimed, watched and mended by itself, and a change of settings touches only
// the parts whose own settings changed.
package wiring

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lintel/agent/access"
	"lintel/agent/config"
	"lintel/agent/door"
)

const (
	// retryEvery is the pause before a part that failed is claimed again.
	retryEvery = 2 * time.Second
	// mishapLasts is how long one garbled or late frame counts as a fault.
	mishapLasts = time.Minute
)

// Demand is all that a door asks of its outputs.
type Demand struct {
	Unlocked bool
	// Until is when the door will lock by itself, or zero if it stays unlocked until told.
	Until                     time.Time
	Indicator, Buzzer, Tamper bool
}

// Output is a lock, a light, a sounder or a panel. It is idle until it is first
// driven, and is left idle.
type Output interface {
	// Drive makes it agree with a demand. It never waits for the network.
	Drive(Demand)
}

// Door is told what happens on the wires, from several goroutines.
type Door interface {
	// Found gives an input's level when it is claimed, and Sense each change.
	Found(input door.Input, active bool)
	Sense(input door.Input, active bool)
	Card(access.Card)
	Key(rune)
	Ring()
	// Fault gives the state of the part that has that key in the configuration. nil means that it works.
	Fault(part string, err error)
	// Redrive asks for Harness.Drive, as an output has been claimed.
	Redrive()
}

// Site is what all doors' wiring shares.
type Site struct {
	Device, DataDir string
	MQTT            *Link
	Log             *slog.Logger
}

// Harness is one door's parts. Drive and Present may be called at any time, and the rest by one goroutine at a time.
type Harness struct {
	site  Site
	door  Door
	mu    sync.Mutex // guards parts
	parts []*part
}

// spec is how to claim one part.
type spec struct {
	name string
	// settings differs whenever the part must be claimed anew. It may hold secrets.
	settings string
	claim    func(report func(error)) (claimed, error)
	// unwired, if set, is called once the part has left the configuration.
	unwired func()
}

// claimed is a part in hand. run holds it until ctx ends or it fails, and then gives it up.
type claimed struct {
	output Output
	panel  panel
	run    func(ctx context.Context) error
}

type part struct {
	spec
	claimed atomic.Pointer[claimed]
	stop    func()
}

// New returns a harness with no parts.
func New(site Site, d Door) *Harness { return &Harness{site: site, door: d} }

// Release gives up the parts that the settings change or lack. Every door
// releases before any claims, since a pin may pass from one to another.
func (h *Harness) Release(settings config.Door) {
	wanted := h.specs(settings)
	var kept []*part
	for _, p := range h.all() {
		i := slices.IndexFunc(wanted, func(s spec) bool { return s.name == p.name })
		if i >= 0 && wanted[i].settings == p.settings {
			kept = append(kept, p)
			continue
		}
		p.stop()
		h.door.Fault(p.name, nil)
		if i < 0 && p.unwired != nil {
			p.unwired()
		}
	}
	h.setParts(kept)
}

// Claim takes the parts that it lacks. It returns once each is in hand or reported, and goes on trying the latter.
func (h *Harness) Claim(settings config.Door) {
	for _, s := range h.specs(settings) {
		if parts := h.all(); !slices.ContainsFunc(parts, func(p *part) bool { return p.name == s.name }) {
			p := &part{spec: s}
			h.setParts(append(slices.Clip(parts), p))
			h.start(p)
		}
	}
}

func (h *Harness) start(p *part) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	p.stop = func() {
		cancel()
		<-ended
	}
	h.claim(p)
	go func() {
		defer close(ended)
		for {
			if c := p.claimed.Load(); c != nil {
				err := c.run(ctx)
				if p.claimed.Store(nil); err != nil {
					h.door.Fault(p.name, err)
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(retryEvery):
				h.claim(p)
			}
		}
	}()
}

func (h *Harness) claim(p *part) {
	c, err := p.claim(func(err error) { h.door.Fault(p.name, err) })
	if h.door.Fault(p.name, err); err == nil {
		p.claimed.Store(&c)
		h.door.Redrive()
	}
}

// passing wraps a part's report for faults that have no end of their own.
func passing(report func(error)) (mishap func(error), stop func() bool) {
	end := time.AfterFunc(mishapLasts, func() { report(nil) })
	return func(err error) {
		report(err)
		end.Reset(mishapLasts)
	}, end.Stop
}

// Drive passes a demand to every output, the lock first.
func (h *Harness) Drive(d Demand) {
	for _, p := range h.all() {
		if c := p.claimed.Load(); c != nil && c.output != nil {
			c.output.Drive(d)
		}
	}
}

// Present gives a card to the door's panel, and waits until it is delivered or dropped.
func (h *Harness) Present(ctx context.Context, card access.Card) (Verdict, error) {
	for _, p := range h.all() {
		if c := p.claimed.Load(); c != nil && c.panel != nil {
			return c.panel(ctx, card)
		}
	}
	return "", errors.New("the lines to the panel are not in hand")
}

func (h *Harness) all() []*part {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.parts
}

func (h *Harness) setParts(parts []*part) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.parts = parts
}

// specs lists a door's parts. In shadow mode it has nothing that moves the lock, or that the lock's owner reads.
func (h *Harness) specs(d config.Door) []spec {
	specs := []spec{h.reader(d.Reader), h.input("contact", door.Contact, d.Contact), h.input("tamper", door.Tamper, d.Tamper), h.button(d.Button.Pin), h.doorbell(d.Button)}
	if !d.Shadow {
		outputs := []spec{
			h.pin("lock", d.Lock, func(d Demand) bool { return d.Unlocked }), h.relay(d.Relay), wiegandOut(d.WiegandOut), h.osdp(d.Name, d.OSDP),
			h.pin("indicator", d.Indicator, func(d Demand) bool { return d.Indicator }), h.pin("buzzer", d.Buzzer, func(d Demand) bool { return d.Buzzer }),
		}
		specs = slices.Concat(outputs, []spec{h.input("fire", door.Fire, d.Fire), h.input("exit", door.Exit, d.Exit)}, specs)
	}
	return slices.DeleteFunc(specs, func(s spec) bool { return s.name == "" })
}
