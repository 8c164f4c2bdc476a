package agent

import (
	"lintel/agent/api"
	"lintel/agent/updates"
	"lintel/firmware/update"
	"lintel/inference"
)

// Vitals tries each part that an update could break.
func (d *Daemon) Vitals() update.Vitals {
	status := d.Status()
	parts := map[string]string{}
	set := func(part string, fault error) {
		if parts[part] = ""; fault != nil {
			parts[part] = fault.Error()
		}
	}
	// On the cameras' own engines, and so through any delegate.
	set(update.Recognition, d.Engines.Do(updates.RecogniseDrawings))
	portraits := d.Service.Portraits()
	set("enrolled faces", d.Engines.Do(func(e *inference.Engine) error {
		return updates.RecogniseEnrolled(e, d.Service.Gallery.Search, portraits)
	}))

	parts["gallery"], parts["journal"], parts["broker"] = "", "", ""
	if !status.Connected {
		parts["broker"] = "not connected"
	}
	for _, f := range status.Faults {
		if _, judged := parts[f.Name]; judged {
			parts[f.Name] = f.Reason
		}
	}
	for _, c := range status.Cameras {
		if parts["camera "+c.Name] = c.Fault; c.State == api.Starting {
			parts["camera "+c.Name] = "no frame has come"
		}
	}
	for _, door := range status.Doors {
		parts["door "+door.Name] = door.Fault
	}
	return update.Vitals{Version: d.Release, Started: d.started, Parts: parts}
}
