package agent

import (
	"slices"

	"lintel/agent/cameras"
	"lintel/agent/door/control"
	"lintel/agent/door/wiring"
	"lintel/agent/event"
)

// startDoors claims the doors' wiring. It comes before the cameras, so that none
// recognises a face that should have waited for a button.
func (d *Daemon) startDoors(running *stack) error {
	site := wiring.Site{Device: d.Config.Device, DataDir: string(d.Config.DataDir), MQTT: d.publisher, EmbeddedBroker: d.broker != nil, Log: d.Log}
	measure := d.metrics.Doors()
	d.doors = control.New(control.Options{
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
	measure.Watch(d.doors)
	d.doors.Apply(d.Config.Doors)
	d.Service.Doors = d.doors
	running.start(d.doors.Run)
	return nil
}
