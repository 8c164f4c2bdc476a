package agent

import "lintel/agent/homeassistant"

func (d *Daemon) startHomeAssistant(running *stack) error {
	d.bridge = homeassistant.New(homeassistant.Options{
		Device: d.Config.Device, Prefix: d.Config.HomeAssistant.Prefix, Disabled: d.Config.HomeAssistant.Disabled,
		Version: d.Release, Console: d.Config.Console.URL, DataDir: string(d.Config.DataDir),
		MQTT: d.publisher, Journal: d.Service.Journal, Names: d.Service.Gallery, Doors: d.doors,
		Updates: d.Service.Updates, Cameras: d.Service.Cameras.Names, Faults: d.health.Faults, ClockTrusted: d.Service.Clock.Trusted, Log: d.Log,
	})
	running.start(d.bridge.Run)
	return nil
}
