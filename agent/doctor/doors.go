package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/door"
	"lintel/agent/door/control"
	"lintel/agent/door/wiring"
	"lintel/agent/health"
)

const (
	checkWiring = "check the door's wiring and its settings"
	// settling is how long a network relay gets to confirm that it has locked, or to fail.
	settling = 2 * time.Second
	// closing is how long the tester has to shut the door again.
	closing = 15 * time.Second
)

func (v *visit) doors(ctx context.Context) (findings []Finding) {
	all, err := ask(ctx, v, api.ListDoors, api.None{})
	if err != nil {
		return []Finding{check{name: "door"}.failed(err.Error(), seeLog)}
	}
	for _, d := range all.Doors {
		switch c := (check{"door", d.Name}); {
		case d.Name == v.Unlock:
			findings = append(findings, v.tryDoor(ctx, d)...)
		case d.Fault != "":
			findings = append(findings, c.failed(d.Fault, checkWiring))
		case v.daemon == nil:
			findings = append(findings, c.skipped("its wiring was not touched; --unlock "+d.Name+" tries it"))
		default:
			findings = append(findings, c.ok("its wiring reports no fault; --unlock %s tries it", d.Name))
		}
	}
	if v.Unlock != "" && !slices.ContainsFunc(all.Doors, func(d door.Status) bool { return d.Name == v.Unlock }) {
		findings = append(findings, check{"door", v.Unlock}.found(Failed, "see `lintel door list`", "there is no door of this name"))
	}
	return findings
}

// tryDoor unlocks a door by the operation that any command uses, so that lockdown stops it and the journal has it.
func (v *visit) tryDoor(ctx context.Context, d door.Status) (findings []Finding) {
	relay := check{"relay", d.Name}
	switch {
	case d.Shadow:
		return []Finding{relay.found(Warning, "set shadow: false to try it", "the door is in shadow mode, and drives nothing")}
	case d.Has.Panel:
		return []Finding{relay.skipped("the site's panel works this door's lock")}
	case !d.State.Locked:
		return []Finding{relay.found(Warning, "try again once it is locked", "the door is unlocked already")}
	}
	if v.daemon == nil {
		release, err := v.holdDoor(ctx, d.Name)
		if err != nil {
			return []Finding{relay.failed(err.Error(), "")}
		}
		defer func() {
			if err := release(); err != nil {
				findings = append(findings, check{name: "journal"}.failed(err.Error(), "free some room on the disk"))
			}
		}()
	}
	seen, err := v.pulse(ctx, d.Name)
	if err != nil {
		return []Finding{relay.failed(err.Error(), checkWiring)}
	}
	if d.Has.Lock {
		findings = append(findings, relay.ok("it was told to unlock, and to lock %.0f s later; only you can tell whether the lock moved", seen.unlocked.Seconds()))
	} else {
		findings = append(findings, relay.skipped("the door has no lock or relay; the grant was only an event"))
	}
	if d.Has.Contact {
		findings = append(findings, seen.judgeContact(check{"contact", d.Name}))
	}
	return findings
}

// passage is what a door did after it was unlocked.
type passage struct {
	unlocked time.Duration
	// open holds the contact's readings, without repeats.
	open []bool
}

func (v *visit) pulse(ctx context.Context, name string) (p passage, _ error) {
	look := func() (door.Status, error) {
		all, err := ask(ctx, v, api.ListDoors, api.None{})
		i := slices.IndexFunc(all.Doors, func(d door.Status) bool { return d.Name == name })
		switch {
		case err != nil || ctx.Err() != nil:
			return door.Status{}, errors.Join(err, ctx.Err())
		case i < 0:
			return door.Status{}, errors.New("the door has left the configuration")
		case all.Doors[i].Fault != "":
			return door.Status{}, errors.New(all.Doors[i].Fault)
		}
		p.open = slices.Compact(append(p.open, all.Doors[i].State.Open))
		return all.Doors[i], nil
	}
	if _, err := look(); err != nil {
		return p, err
	}
	if _, err := ask(ctx, v, api.UnlockDoor, name); err != nil {
		return p, err
	}
	for began, tick := time.Now(), time.Tick(20*time.Millisecond); ; <-tick {
		d, err := look()
		if err != nil {
			return p, err
		}
		if d.State.Fire || d.State.StayOpen {
			return p, errors.New("the fire input or the stay-open hours have taken the door over; try again once they end")
		}
		wait := settling
		if !d.State.Locked {
			p.unlocked = time.Since(began)
		} else if d.State.Open && len(p.open) > 1 {
			wait = closing
		}
		if time.Since(began) > p.unlocked+wait {
			return p, nil
		}
	}
}

func (p passage) judgeContact(c check) Finding {
	switch {
	case p.open[0]:
		return c.found(Failed, "shut the door first; if it was shut, check the contact's wires, and swap its `active` level", "it read open before the door was unlocked")
	case len(p.open) == 1:
		return c.found(Warning, "open and shut the door while it is unlocked; if you did, check the contact's wires", "it never read open")
	case p.open[len(p.open)-1]:
		return c.found(Warning, "if the door is shut, check that the magnet meets the contact", "it read open, and not shut again")
	}
	return c.ok("it read shut, open, and shut again")
}

// holdDoor runs one door's lock and contact in this process, with nothing else that could open it.
func (v *visit) holdDoor(ctx context.Context, name string) (release func() error, _ error) {
	// The others are listed without wiring, as a door that is left out hands on its lockdown.
	settings := make([]config.Door, len(v.Config.Doors))
	for i, d := range v.Config.Doors {
		if settings[i] = (config.Door{Name: d.Name, Asks: d.Asks}); d.Name != name {
			continue
		}
		if d.Relay.UsesMQTT() {
			return nil, errors.New("this relay is worked over the daemon's connection to the broker; start the daemon, and try again")
		}
		settings[i] = config.Door{Name: name, Asks: d.Asks, UnlockFor: d.UnlockFor, Lock: d.Lock, Relay: d.Relay, Contact: d.Contact}
	}
	service := v.client.Local
	site := wiring.Site{Device: v.Config.Device, DataDir: string(v.Config.DataDir), MQTT: new(wiring.Link), Log: v.Log}
	doors := control.New(control.Options{
		Device: site.Device, DataDir: site.DataDir, Zone: service.Access.Zone, Rules: service.Access, People: service.Gallery, Held: service.Fleet.Held,
		Wire:    func(door wiring.Door) control.Harness { return wiring.New(site, door) },
		Publish: service.Journal.Append, Log: v.Log,
		// Faults are read from the door's status.
		Reporter: func(health.Part) func(error) { return func(error) {} },
		Drove:    func(string, time.Duration) {},
	})
	// The journal outlasts the door, whose locking is an event too.
	journalling, endJournal := context.WithCancel(context.WithoutCancel(ctx))
	written := make(chan error, 1)
	service.Journal.Begin()
	go func() { written <- service.Journal.Run(journalling) }()

	doors.Apply(settings)
	service.Doors = doors
	ctx, lock := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { doors.Run(ctx, func() {}) })
	return func() error {
		lock()
		running.Wait()
		endJournal()
		return <-written
	}, nil
}
