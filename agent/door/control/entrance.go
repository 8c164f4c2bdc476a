package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lintel/agent/access"
	"lintel/agent/config"
	"lintel/agent/crops"
	"lintel/agent/door"
	"lintel/agent/door/ask"
	"lintel/agent/door/wiring"
	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/agent/watch"
	"lintel/face"
)

// entrance is one running door. It has no goroutine: whoever has news for it
// does the work under its lock, so a camera's goroutine moves the relay itself.
type entrance struct {
	site    *Controller
	name    string
	harness Harness
	shown   atomic.Pointer[door.Status]
	// saved is whether its lockdown is on the disk. Controller.saving guards it.
	saved bool
	// lockedDown is its own lockdown, apart from the site's.
	lockedDown atomic.Bool
	// presenting counts the cards on their way to a panel. They end with ctx.
	presenting sync.WaitGroup
	ctx        context.Context
	cancel     context.CancelFunc

	mu       sync.Mutex
	settings config.Door
	machine  *door.Machine
	porch    *ask.Porch
	faults   map[string]string
	timer    *time.Timer
	stopped  bool
	// now is the time of the change in hand, events are what it has yet to publish,
	// and granted is the time of what decided its grant, if it has one.
	now, granted time.Time
	events       []event.Event
}

func (c *Controller) newEntrance(d config.Door) *entrance {
	e := &entrance{site: c, name: d.Name, settings: d, faults: map[string]string{}}
	e.lockedDown.Store(c.everywhere || c.lockdowns.has(d.Name) || c.lockdowns.inherits(d.Name, c.configured))
	e.machine = door.NewMachine(timing(d), e.isDown())
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.porch, e.harness = ask.NewPorch(d.Asking(), (*judge)(e)), c.Wire(e)
	e.timer = time.AfterFunc(time.Hour, e.Redrive)
	e.Redrive()
	return e
}

func (e *entrance) is(d config.Door) bool { return d.Name == e.name }

// timing raises no alarm in shadow mode, where something else unlocks the door.
func timing(d config.Door) door.Settings {
	if d.Shadow {
		return door.Settings{}
	}
	return d.Timing()
}

func (e *entrance) configure(d config.Door) {
	e.do(func(now time.Time) {
		if d.Shadow && !e.settings.Shadow {
			e.machine.Withdraw(now)
		}
		e.settings, e.machine.Settings, e.porch.Settings = d, timing(d), d.Asking()
	})
	e.harness.Release(d)
}

func (e *entrance) stop() {
	e.do(func(now time.Time) {
		e.machine.Stop(now)
		e.stopped = true
	})
	e.timer.Stop()
	e.cancel()
	e.presenting.Wait()
	e.harness.Release(config.Door{})
	e.Fault("camera", nil)
}

// do makes one change and all that follows from it: the outputs first, and then
// the events. It reports false, and does nothing, once the door has stopped.
func (e *entrance) do(change func(now time.Time)) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped {
		return false
	}
	now := e.site.now()
	e.now, e.granted = now, time.Time{}
	e.followLockdown(now)
	e.machine.SetHours(now, e.stayOpenDay(now))
	e.porch.Tick(now)
	change(now)

	state := e.machine.State()
	demand := wiring.Demand{Unlocked: !state.Locked, Until: e.machine.UnlockEnds(), Tamper: state.Tamper}
	demand.Indicator, demand.Buzzer = e.machine.Signals(now)
	if e.harness.Drive(demand); !e.granted.IsZero() {
		e.site.Drove(e.name, e.site.now().Sub(e.granted))
	}

	e.noteSteps()
	for _, happened := range e.events {
		e.site.Publish(happened)
	}
	e.events = nil
	e.show()
	if next := door.Earliest(e.machine.Next(now), e.porch.Next()); !next.IsZero() {
		e.timer.Reset(next.Sub(e.site.now()))
	}
	return true
}

func (e *entrance) stayOpenDay(now time.Time) string {
	if hours := e.settings.StayOpen; hours.IsZero() || !e.site.Rules.Within(hours, now) {
		return ""
	}
	return now.In(e.site.Zone).Format(time.DateOnly)
}

// note queues an event, after the machine's own so far, and returns it to be filled in.
func (e *entrance) note(kind event.Type, at time.Time) *event.Event {
	e.noteSteps()
	return e.queue(kind, at)
}

func (e *entrance) noteChange(change event.Change, at time.Time) *event.Event {
	noted := e.note(event.Door, at)
	noted.Movement = &event.Movement{Change: change, State: e.machine.State()}
	return noted
}

func (e *entrance) noteSteps() {
	for _, step := range e.machine.Steps() {
		noted := e.queue(event.Door, e.now)
		noted.Movement, noted.Reason = &step.Movement, string(step.Cause)
	}
}

func (e *entrance) queue(kind event.Type, at time.Time) *event.Event {
	e.events = append(e.events, event.New(kind, e.site.Device, at))
	queued := &e.events[len(e.events)-1]
	queued.Door, queued.Shadow = e.name, e.settings.Shadow
	return queued
}

func (e *entrance) status() door.Status { return *e.shown.Load() }

func (e *entrance) show() {
	status := statusOf(e.settings, e.machine.State())
	var faults []string
	for _, part := range slices.Sorted(maps.Keys(e.faults)) {
		faults = append(faults, part+": "+e.faults[part])
	}
	status.Fault = strings.Join(faults, "; ")
	if old := e.shown.Swap(&status); old == nil || *old != status {
		e.site.announce()
	}
}

// check notices what no call announces: the stay-open hours, and a camera that is not there.
func (e *entrance) check() {
	e.Redrive()
	var err error
	if camera := e.status().Camera; camera != "" && !e.site.HasCamera(camera) {
		err = fmt.Errorf("there is no camera named %q; add it, or change this door's `camera`", camera)
	}
	e.Fault("camera", err)
}

// Wants and See are the door as its camera knows it.

func (e *entrance) Wants() watch.Wants {
	e.mu.Lock()
	defer e.mu.Unlock()
	wants := watch.Wants{Asleep: e.porch.Asleep(e.site.now()), Near: e.porch.Near}
	var holder string
	if wants.Eager, holder = e.porch.Waiting(); holder != "" {
		wants.Claim = func(probe face.Sample) gallery.Result { return e.site.People.Compare(holder, probe) }
	}
	return wants
}

func (e *entrance) See(l watch.Look) {
	// The frame is gone by the time that a card or a PIN joins this look.
	if l.Picture.Pix != nil {
		l.Picture = crops.Of(l.Picture, l.Sighting)
	}
	e.do(func(now time.Time) { e.porch.See(now, l) })
}

// The rest is the door as its wiring knows it.

func (e *entrance) Found(input door.Input, active bool) {
	e.do(func(now time.Time) { e.machine.Found(now, input, active) })
}

func (e *entrance) Sense(input door.Input, active bool) {
	e.do(func(now time.Time) { e.machine.Sense(now, input, active) })
}

func (e *entrance) Card(card access.Card) {
	e.do(func(now time.Time) {
		holder, _ := e.site.Rules.CardHolder(card)
		e.porch.Card(now, e.person(holder))
	})
}

func (e *entrance) Key(key rune) { e.do(func(now time.Time) { e.porch.Key(now, key) }) }

func (e *entrance) Ring() {
	e.do(func(now time.Time) {
		e.noteChange(event.Rang, now)
		e.porch.Ring(now)
	})
}

func (e *entrance) Redrive() { e.do(func(time.Time) {}) }

func (e *entrance) Fault(part string, err error) {
	// Reporting writes to the log, which may block, so it is done outside the lock.
	e.site.Reporter(health.Part{Name: part, Door: e.name})(err)
	e.mu.Lock()
	defer e.mu.Unlock()
	if delete(e.faults, part); err != nil {
		e.faults[part] = err.Error()
	}
	e.show()
}

// person is nil unless that id is enrolled.
func (e *entrance) person(id string) *event.Person {
	if name, ok := e.site.People.Name(id); ok {
		return &event.Person{ID: id, Name: name}
	}
	return nil
}
