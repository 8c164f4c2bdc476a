// Package control runs the doors: it joins each one's state machine, what it
// asks for, the rules and its wiring. Nothing on the way to a lock waits for the
// disk or the network.
package control

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lintel/agent/access"
	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/agent/door/wiring"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/agent/watch"
	"lintel/face"
	"lintel/secret"
)

// Rules say who may enter. They answer from memory.
type Rules interface {
	Decide(person, door string, at time.Time) access.Decision
	CardHolder(access.Card) (person string, ok bool)
	CardOf(person string) (access.Card, bool)
	CheckPIN(person string, pin secret.Text, at time.Time) access.Reason
	PINHolder(door string, pin secret.Text, at time.Time) (person string, _ access.Reason)
	Within(hours access.Schedule, at time.Time) bool
}

// People are those who are enrolled.
type People interface {
	Name(id string) (string, bool)
	Compare(person string, probe face.Sample) gallery.Result
}

// Harness is a door's wiring; see wiring.Harness.
type Harness interface {
	Release(config.Door)
	Claim(config.Door)
	Drive(wiring.Demand)
	Present(context.Context, access.Card) (wiring.Verdict, error)
}

// Options join the doors to the rest. No function among them may block.
type Options struct {
	Device, DataDir string
	// Zone is the site's, whose midnight begins a day.
	Zone      *time.Location
	Rules     Rules
	People    People
	Wire      func(wiring.Door) Harness
	HasCamera func(name string) bool
	// Held, if set, says why every door is in lockdown whatever its own state, or nil. See Recheck.
	Held    func() error
	Publish func(event.Event)
	// KeepCrop is given an event's crop, before the event is published.
	KeepCrop func(event.Event, face.Image)
	Reporter func(health.Part) func(error)
	// Drove is told how long it took from a grant's frame, card or key to the outputs.
	Drove func(door string, took time.Duration)
	Log   *slog.Logger
}

// Controller is all the doors. It implements door.Controls.
type Controller struct {
	Options
	lockdowns lockdowns
	entrances atomic.Pointer[[]*entrance]
	changed   atomic.Pointer[chan struct{}]
	now       func() time.Time

	// saving is held while a lockdown goes to the disk, or a door is added. No lock waits for it.
	saving sync.Mutex
	// everywhere is whether the whole site is in lockdown, which then holds for a new door too.
	everywhere bool
	configured []config.Door

	// changing is held while doors or their parts come and go.
	changing sync.Mutex
	stopped  bool
}

// New returns a controller with no doors.
func New(o Options) *Controller {
	c := &Controller{Options: o, lockdowns: lockdownsIn(o.DataDir), now: time.Now}
	c.everywhere = c.lockdowns.has(everyDoor)
	c.entrances.Store(new([]*entrance))
	c.changed.Store(new(make(chan struct{})))
	return c
}

func (c *Controller) all() []*entrance { return *c.entrances.Load() }

// Apply makes the doors agree with their settings. A door keeps its state by its
// name, and a part whose settings are the same is not touched, so no lock moves.
func (c *Controller) Apply(doors []config.Door) {
	c.saving.Lock()
	defer c.saving.Unlock()
	c.configured = doors
	_ = c.lockdowns.handOn(doors) // If it fails, the heirs still inherit, and their saving is a fault.
	c.rewire(doors)
	// The files are made now, while there may still be room for them.
	_ = c.save(c.unsaved())
}

// Release gives up the parts that these settings would replace or remove, while
// a relay among them can still be told to lock. Apply must follow.
func (c *Controller) Release(doors []config.Door) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.atOnce(func(e *entrance) {
		var settings config.Door
		if i := slices.IndexFunc(doors, e.is); i >= 0 {
			settings = doors[i]
		}
		e.harness.Release(settings)
	})
}

// Stop locks the doors for good, and gives up their parts.
func (c *Controller) Stop() {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.stopped = true
	c.atOnce((*entrance).stop)
}

// atOnce keeps a relay that does not answer from holding another door open.
func (c *Controller) atOnce(change func(*entrance)) {
	var all sync.WaitGroup
	for _, e := range c.all() {
		all.Go(func() { change(e) })
	}
	all.Wait()
}

func (c *Controller) rewire(doors []config.Door) {
	c.changing.Lock()
	defer c.changing.Unlock()
	if c.stopped {
		return
	}
	next := make([]*entrance, len(doors))
	for _, e := range c.all() {
		if i := slices.IndexFunc(doors, e.is); i < 0 {
			e.stop()
		} else {
			next[i] = e
			e.configure(doors[i])
		}
	}
	for i, d := range doors {
		if next[i] == nil {
			next[i] = c.newEntrance(d)
		}
		next[i].harness.Claim(d)
		if warning := warningOf(d); warning != "" && !d.Shadow {
			c.Log.Warn(warning, "door", d.Name)
		}
	}
	c.entrances.Store(&next)
	c.announce()
}

// Run keeps time for the doors until ctx ends, and then stops them. It calls turn
// each second, unless a door hangs.
func (c *Controller) Run(ctx context.Context, turn func()) {
	var saver sync.WaitGroup
	defer saver.Wait()
	saver.Go(func() { c.keepSaving(ctx) })
	for second := time.Tick(time.Second); ; {
		select {
		case <-second:
			for _, e := range c.all() {
				e.check()
			}
			turn()
		case <-ctx.Done():
			c.Stop()
			return
		}
	}
}

// Facing returns the door that a camera serves, or nil.
func (c *Controller) Facing(camera string) watch.Door {
	for _, e := range c.all() {
		if e.status().Camera == camera {
			return e
		}
	}
	return nil
}

// Doors lists them in the file's order.
func (c *Controller) Doors() []door.Status {
	all := []door.Status{}
	for _, e := range c.all() {
		all = append(all, e.status())
	}
	return all
}

// Changed returns a channel that is closed once Doors has something new.
func (c *Controller) Changed() <-chan struct{} { return *c.changed.Load() }

func (c *Controller) announce() { close(*c.changed.Swap(new(make(chan struct{})))) }

// Unlock grants to someone who is not at the door.
func (c *Controller) Unlock(_ context.Context, r door.Remote) error {
	e, err := c.one(r.Door)
	if err != nil {
		return err
	}
	return e.unlock(r)
}

// Lock ends a grant's unlock, or the day's stay-open.
func (c *Controller) Lock(_ context.Context, name string) error {
	e, err := c.one(name)
	if err == nil {
		e.do(e.machine.Lock)
	}
	return err
}

func (c *Controller) pick(name string) ([]*entrance, error) {
	return pick(c.all(), name, func(e *entrance) string { return e.name })
}

func (c *Controller) one(name string) (*entrance, error) {
	if name == "" {
		return nil, noSuch(name)
	}
	picked, err := c.pick(name)
	if err != nil {
		return nil, err
	}
	return picked[0], nil
}
