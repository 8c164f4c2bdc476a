package agent

import (
	"context"
	"log/slog"
	"slices"

	"lintel/agent/config"
	"lintel/agent/door/control"
	"lintel/agent/door/wiring"
)

// doors outlive a reload, after which Apply gives them their new settings.
type doors struct {
	*control.Controller
	link   *wiring.Link
	record wiring.Record
	log    *slog.Logger
}

// Apply records the pins before it claims them.
func (d *doors) Apply(settings []config.Door) {
	if err := d.record.Keep(wiring.Driven(settings)); err != nil {
		d.log.Warn("the doors' pins could not be listed, so after a kill `lintel door restore` will go by the configuration", "error", err)
	}
	d.Controller.Apply(settings)
}

// startDoors claims the doors' wiring. It comes before the cameras, so that none
// recognises a face that should have waited for a button.
func (d *Daemon) startDoors(running *stack) error {
	site := wiring.Site{Device: d.Config.Device, DataDir: string(d.Config.DataDir), MQTT: new(wiring.Link), Log: d.Log}
	d.doors.link, d.doors.record, d.doors.log = site.MQTT, wiring.RecordOf(site.DataDir), d.Log
	measure := d.metrics.Doors()
	d.doors.Controller = control.New(control.Options{
		Device: site.Device, DataDir: site.DataDir, Zone: d.Service.Access.Zone, Rules: d.Service.Access, People: d.Service.Gallery, Held: d.Service.Fleet.Held,
		Wire:      func(door wiring.Door) control.Harness { return wiring.New(site, door) },
		HasCamera: func(name string) bool { return slices.Contains(d.Service.Cameras.Names(), name) },
		Publish:   d.Service.Journal.Append, KeepCrop: d.Service.Crops.Keep, Reporter: d.health.Reporter, Drove: measure.Drove, Log: d.Log,
	})
	measure.Watch(d.doors.Controller)
	// Decisions are counted from the journal, since a command over MQTT can be denied before it reaches a door.
	events := d.Service.Journal.FromNow()
	running.start(func(ctx context.Context) error {
		for ctx.Err() == nil {
			if item, err := events.Next(ctx); err == nil {
				measure.Count(item.Event)
			}
		}
		return nil
	})
	d.doors.Apply(d.Config.Doors)
	d.Service.Doors = d.doors.Controller
	running.start(func(ctx context.Context) error {
		loop := d.watchdog.Watch("doors")
		defer loop.Ended()
		d.doors.Run(ctx, loop.Turn)
		return d.doors.record.Drop()
	})
	return nil
}

// linkDoors lends the MQTT connection to relays and doorbells, for as long as it runs.
func (d *Daemon) linkDoors(running *stack) error {
	publisher, embedded := d.publisher, d.broker != nil
	running.start(func(ctx context.Context) error {
		d.doors.link.Attach(ctx, publisher, embedded)
		<-ctx.Done()
		return nil
	})
	return nil
}
