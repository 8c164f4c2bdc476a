package web

import (
	"fmt"
	"net/http"
	"time"

	"lintel/agent/api"
)

// followDoors sends the doors as they are, and again at each change.
func (s *Server) followDoors(w http.ResponseWriter, r *http.Request) error {
	out := &stream{w: w, kind: "text/event-stream"}
	for _, err := fmt.Fprint(out, "retry: 2000\n\n"); err == nil && r.Context().Err() == nil; {
		doors := s.Service.DoorControls()
		changed := doors.Changed()
		if err = out.send("data: %s\n\n", api.Doors{Doors: doors.Doors()}); err == nil {
			select {
			case <-changed:
			case <-time.After(heartbeat):
			case <-r.Context().Done():
			}
		}
	}
	return nil
}
