package agent

import (
	"fmt"
	"os"

	"lintel/agent/api"
	"lintel/firmware/board"
)

// Status tells what is running.
func (d *Daemon) Status() api.DaemonStatus {
	status := api.DaemonStatus{
		Device: d.Config.Device, Started: d.started, Console: d.site.URL, Certificate: d.site.Fingerprint,
		Networks:  d.Engines.Runner.Placements(),
		Connected: d.publisher.Connected(), Faults: d.health.Faults(), Doors: d.doors.Doors(),
	}
	if d.broker != nil {
		status.EmbeddedBroker = d.broker.Addr()
	}
	for _, c := range d.cameras() {
		status.Cameras = append(status.Cameras, c.status(status.Faults))
	}
	return status
}

// System tells how well it runs.
func (d *Daemon) System() api.System {
	broker := api.Broker{Embedded: d.broker != nil, Connected: d.publisher.Connected(), Waiting: d.Service.Journal.Waiting()}
	if broker.Embedded {
		broker.Address = d.broker.Addr()
	} else if address, _, err := d.Config.MQTT.URL.SplitURL(); err == nil {
		broker.Address = address.Host
	}
	return api.System{
		Device: d.Config.Device, Started: d.started, People: d.Service.Gallery.Count(),
		Security: d.Config.Recognition.Security, MinFace: d.Config.Recognition.MinFace,
		Board: board.Read(os.DirFS("/sys")), Versions: d.Versions, Broker: broker, Stages: d.metrics.Stages(), Networks: d.Engines.Runner.Placements(),
		Faults: d.health.Faults(), Memory: resident(), Viewers: d.preview.Viewers(),
	}
}

// resident is the bytes of memory that this process takes, or 0 if that is unknown.
func resident() int {
	var size, pages int
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return pages * os.Getpagesize()
}
