package agent

import "lintel/agent/homeassistant"

func (d *Daemon) startHomeAssistant(running *stack) error {
	d.bridge = homeassistant.New(homeassistant.Options{
		Device: d.Config.Device, Prefix: d.Config.HomeAssistant.Prefix, Disabled: d.Config.HomeAssistant.Disabled,
		Version: d.Versions[0].Version, Console: d.Config.Console.URL, DataDir: string(d.Config.DataDir),
		MQTT: d.publisher, Journal: d.Service.Journal, Names: d.Service.Gallery, Doors: d.doors,
		Updates: d.Service.Updates, Cameras: d.cameraNames, Faults: d.health.Faults, ClockTrusted: d.Service.Clock.Trusted, Log: d.Log,
	})
	running.start(d.bridge.Run)
	return nil
}

// cameraNames lists those that are set up, as none is running yet at the start.
func (d *Daemon) cameraNames() (names []string) {
	for _, c := range d.Service.Cameras.All() {
		names = append(names, c.Name)
	}
	return names
}
