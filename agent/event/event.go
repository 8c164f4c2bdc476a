// Package event defines what Lintel tells its subscribers.
package event

import (
	"encoding/json"
	"time"

	"github.com/oklog/ulid/v2"

	"lintel/face"
)

// Version is the "v" of every event.
const Version = 1

// Lifetime is how long an event may be acted on.
const Lifetime = 2 * time.Second

// Type is an event's kind, and the last part of its topic.
type Type string

// The types of event.
const (
	Match    Type = "match"
	Unknown  Type = "unknown"
	Spoof    Type = "spoof"
	Unusable Type = "unusable"
	Granted  Type = "granted"
	Denied   Type = "denied"
	Door     Type = "door"
	Health   Type = "health"
)

// Types lists them all.
func Types() []Type { return []Type{Match, Unknown, Spoof, Unusable, Granted, Denied, Door, Health} }

// Event is one thing that happened. Its JSON is a promise to users' scripts.
type Event struct {
	V       int    `json:"v"`
	ID      string `json:"id"`
	Type    Type   `json:"type"`
	Time    Time   `json:"time"`
	Expires Time   `json:"expires"`
	Device  string `json:"device"`
	// Boot is new at each start of Lintel, and Seq is the event's place in the journal, which sets both.
	Boot   string `json:"boot,omitempty"`
	Seq    uint64 `json:"seq,omitempty"`
	Camera string `json:"camera,omitempty"`
	Door   string `json:"door,omitempty"`
	// Person is set in a match, and in a door's decision if it knew who asked.
	Person *Person `json:"person,omitempty"`
	*Sighting
	*Decision
	*Movement
	*Fault
	// Shadow marks the events of a door that drives nothing.
	Shadow bool   `json:"shadow,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Sighting is the face that an event is about.
type Sighting struct {
	Track  int64   `json:"track"`
	Frame  int64   `json:"frame"`
	Box    [4]int  `json:"box"`
	Score  float32 `json:"score"`
	Live   float32 `json:"live"`
	Masked bool    `json:"masked"`
	// Template is the id of the one that a match was made with.
	Template string `json:"template,omitempty"`
	// Pose is absent if no landmarks were found.
	Pose *face.Pose `json:"pose,omitempty"`
	// Attentive is whether the person faces the camera with open eyes.
	Attentive bool `json:"attentive"`
	// Infrared marks a face seen without colour, whose liveness is unknown.
	Infrared bool `json:"infrared,omitempty"`
}

// Person names someone who is enrolled.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Fault is what a health event is about.
type Fault struct {
	// Fault names the failing part: "camera", "broker", "gallery", "journal", "gap", and those of a door.
	Fault string `json:"fault"`
	// Active is true when the fault began, and false when it ended.
	Active bool `json:"active"`
}

// New returns an event with a fresh id. The caller fills in the rest.
func New(kind Type, device string, at time.Time) Event {
	return Event{
		V: Version, ID: ulid.Make().String(), Type: kind, Device: device,
		Time: Time{at}, Expires: Time{at.Add(Lifetime)},
	}
}

// Time is written in UTC, to the millisecond.
type Time struct{ time.Time }

// MarshalJSON always gives three decimals, so that times sort as text.
func (t Time) MarshalJSON() ([]byte, error) {
	return json.Marshal(t.UTC().Format("2006-01-02T15:04:05.000Z"))
}
