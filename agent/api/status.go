package api

import (
	"context"
	"os"
	"time"

	"lintel/agent/auth"
	"lintel/agent/door"
	"lintel/agent/health"
	"lintel/firmware/board"
	"lintel/inference/delegate"
	"lintel/inference/match"
)

// The operations that tell the state of things.
var (
	GetStatus = operation("status", auth.Viewer, (*Service).getStatus)
	GetSystem = operation("system", auth.Viewer, (*Service).getSystem)
)

// Status is the state of an installation.
type Status struct {
	People   int         `json:"people"`
	Security match.Level `json:"security"`
	// Odds is, for each level, how many strangers it takes for one to be accepted.
	Odds  map[match.Level]int `json:"one_false_accept_in"`
	Board board.Info          `json:"board"`
	// Storage lists the faults of the data folder while no daemon runs.
	Storage []string `json:"storage_faults,omitempty"`
	// Daemon is nil when none runs.
	Daemon *DaemonStatus `json:"daemon"`
}

// DaemonStatus is the state of a running daemon.
type DaemonStatus struct {
	Device  string    `json:"device"`
	Started time.Time `json:"started"`
	// Console is its URL, and Certificate the SHA-256 of the one that it shows.
	Console     string `json:"console"`
	Certificate string `json:"certificate,omitempty"`
	// Networks says what runs each.
	Networks []delegate.Placement `json:"networks"`
	// EmbeddedBroker is that broker's address, if it is the one in use.
	EmbeddedBroker string         `json:"embedded_broker,omitempty"`
	Connected      bool           `json:"broker_connected"`
	Cameras        []CameraStatus `json:"cameras"`
	Doors          []door.Status  `json:"doors"`
	Faults         []health.Fault `json:"faults"`
}

// The states of a camera.
const (
	Starting = "starting"
	Live     = "live"
	Faulty   = "fault"
)

// CameraStatus is a running camera.
type CameraStatus struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Flow
}

// Flow counts a camera's frames since it started.
type Flow struct {
	State    string `json:"state"`
	Fault    string `json:"fault,omitempty"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Frames   int64  `json:"frames"`
	Dropped  int64  `json:"dropped"`
	Restarts int64  `json:"restarts"`
	Hardware bool   `json:"hardware_decoding,omitempty"`
}

// System is a daemon's health, speed and versions.
type System struct {
	Device   string         `json:"device"`
	Started  time.Time      `json:"started"`
	People   int            `json:"people"`
	Security match.Level    `json:"security"`
	MinFace  int            `json:"min_face"`
	Board    board.Info     `json:"board"`
	Versions []Version      `json:"versions"`
	Broker   Broker         `json:"broker"`
	Stages   []Stage        `json:"stages"`
	Faults   []health.Fault `json:"faults"`
	// Networks says what runs each.
	Networks []delegate.Placement `json:"networks"`
	// Memory is the resident bytes, and Viewers the previews being watched.
	Memory  int `json:"memory"`
	Viewers int `json:"viewers"`
}

// Version is that of one part.
type Version struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Broker is the state of the way to MQTT.
type Broker struct {
	Address   string `json:"address"`
	Embedded  bool   `json:"embedded"`
	Connected bool   `json:"connected"`
	// Waiting counts the events that it has yet to take.
	Waiting int `json:"waiting"`
}

// Stage is the speed of one network: the median of its latest runs.
type Stage struct {
	Stage        string  `json:"stage"`
	Model        string  `json:"model"`
	Runs         int     `json:"runs"`
	Milliseconds float64 `json:"milliseconds"`
}

func (s *Service) getStatus(context.Context, None) (Status, error) {
	status := Status{People: s.Gallery.Count(), Security: s.Gallery.Level, Odds: s.Gallery.Odds(), Board: board.Read(os.DirFS("/sys"))}
	if s.Daemon != nil {
		status.Daemon = new(s.Daemon.Status())
	} else {
		status.Storage = s.storageTrouble()
	}
	return status, nil
}

func (s *Service) getSystem(context.Context, None) (System, error) { return s.Daemon.System(), nil }
