package api

import (
	"os"
	"time"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/agent/health"
	"lintel/face"
	"lintel/firmware/board"
	"lintel/inference/match"
)

// None is the input of an operation that takes none.
type None struct{}

// The operations.
var (
	ListPeople = Operation[None, []gallery.Person]{"people", func(s *Service, _ None) ([]gallery.Person, error) {
		return s.Gallery.People(), nil
	}}
	Enrol = Operation[gallery.Enrolment, gallery.Enrolled]{"enrol", func(s *Service, e gallery.Enrolment) (gallery.Enrolled, error) {
		return s.Gallery.Enrol(e)
	}}
	RemovePerson = Operation[string, gallery.Person]{"remove", func(s *Service, name string) (gallery.Person, error) {
		return s.Gallery.Remove(name)
	}}
	Search = Operation[face.Sample, gallery.Result]{"search", func(s *Service, probe face.Sample) (gallery.Result, error) {
		return s.Gallery.Search(probe), nil
	}}
	RecentEvents = Operation[int, []event.Event]{"events", func(s *Service, count int) ([]event.Event, error) {
		return s.Journal.Recent(count)
	}}
	GetStatus = Operation[None, Status]{"status", func(s *Service, _ None) (Status, error) {
		status := Status{People: len(s.Gallery.People()), Security: s.Gallery.Level, Board: board.Read(os.DirFS("/sys"))}
		if s.Daemon != nil {
			daemon := s.Daemon()
			status.Daemon = &daemon
		}
		return status, nil
	}}
)

var routes = []route{ListPeople, Enrol, RemovePerson, Search, RecentEvents, GetStatus}

// Status is the state of an installation.
type Status struct {
	People   int         `json:"people"`
	Security match.Level `json:"security"`
	Board    board.Info  `json:"board"`
	// Daemon is nil when none runs.
	Daemon *DaemonStatus `json:"daemon"`
}

// DaemonStatus is the state of a running daemon.
type DaemonStatus struct {
	Device  string    `json:"device"`
	Started time.Time `json:"started"`
	// EmbeddedBroker is that broker's address, if it is the one in use.
	EmbeddedBroker string         `json:"embedded_broker,omitempty"`
	Connected      bool           `json:"broker_connected"`
	Cameras        []CameraStatus `json:"cameras"`
	Faults         []health.Fault `json:"faults"`
}

// CameraStatus counts a camera's frames since the daemon started.
type CameraStatus struct {
	Name     string `json:"name"`
	Source   string `json:"source"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Frames   int64  `json:"frames"`
	Dropped  int64  `json:"dropped"`
	Restarts int64  `json:"restarts"`
}
