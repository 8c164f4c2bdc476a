package api

import (
	"os"

	"lintel/agent/access"
	"lintel/agent/clock"
)

func (s *Service) openAccess() (err error) {
	s.Clock = clock.Open(s.people, clock.Machine{Files: os.DirFS("/"), Synchronised: clock.Synchronised})
	site := access.Site{Zone: s.Config.TimeZone.Location(), ClockTrusted: s.Clock.Trusted}
	s.Access, err = access.Open(s.people, s.Gallery, site)
	return err
}

// NeedsClock reports whether anything at a door depends on the time.
func (s *Service) NeedsClock() bool { return s.Access.NeedsClock() }
