package agent

import (
	"context"
	"slices"

	"lintel/agent/cameras"
	"lintel/agent/door/control"
	"lintel/agent/door/wiring"
	"lintel/agent/event"
)

// doors outlive a reload, after which Apply gives them their new settings.
type doors struct {
	*control.Controller
	link wiring.Link
}

// startDoors claims the doors' wiring. It comes before the cameras, so that none
// recognises a face that should have waited for a button.
func (d *Daemon) startDoors(running *stack) error {
	site := wiring.Site{Device: d.Config.Device, DataDir: string(d.Config.DataDir), MQTT: &d.doors.link, Log: d.Log}
	measure := d.metrics.Doors()
	d.doors.Controller = control.New(control.Options{
		Device: site.Device, DataDir: site.DataDir, Zone: d.Service.Access.Zone, Rules: d.Service.Access, People: d.Service.Gallery,
		Wire: func(door wiring.Door) control.Harness { return wiring.New(site, door) },
		HasCamera: func(name string) bool {
			return slices.ContainsFunc(d.Service.Cameras.All(), func(c cameras.Camera) bool { return c.Name == name })
		},
		Publish: func(e event.Event) {
			d.Service.Journal.Append(e)
			measure.Count(e)
		},
		Reporter: d.health.Reporter, Drove: measure.Drove, Log: d.Log,
	})
	measure.Watch(d.doors.Controller)
	d.doors.Apply(d.Config.Doors)
	d.Service.Doors = d.doors.Controller
	running.start(func(ctx context.Context) error {
		loop := d.watchdog.Watch("doors")
		defer loop.Ended()
		return d.doors.Run(ctx, loop.Turn)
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
