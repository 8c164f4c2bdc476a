package api

import "lintel/agent/config"

// Reconfigure takes reloaded settings. No operation may be under way.
func (s *Service) Reconfigure(c config.Config) {
	s.Config = c
	s.Gallery.SetLevel(c.Recognition.Security)
	s.Cameras.SetFile(c.Cameras)
	s.followDoors(c.Doors)
	s.followPrivacy(c.Privacy)
}
