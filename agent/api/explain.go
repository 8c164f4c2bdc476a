package api

import "lintel/agent/access"

// noteLockdown warns that one of this device's doors would refuse what the rules allow.
func (s *Service) noteLockdown(e *access.Explanation) {
	for _, d := range s.DoorControls().Doors() {
		if e.Granted && d.State.Lockdown && (e.Door == d.Name || e.Door == access.DoorOf(s.Config.Device, d.Name)) {
			e.Note = "this holds only once the door's lockdown has ended; until then it lets nobody in"
		}
	}
}
