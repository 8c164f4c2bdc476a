package watch

import (
	"time"

	"lintel/agent/event"
	"lintel/agent/track"
	"lintel/face"
)

// Scene is what is believed of one frame, for a live view.
type Scene struct {
	Frame  int64     `json:"frame"`
	Time   time.Time `json:"-"`
	Width  int       `json:"width"`
	Height int       `json:"height"`
	Faces  []Seen    `json:"faces"`
}

// Seen is a face in a scene.
type Seen struct {
	Track int64  `json:"track"`
	Box   [4]int `json:"box"`
	// Answer is match, unknown, spoof or unusable, or empty while there is none yet.
	Answer event.Type `json:"answer,omitempty"`
	// Name goes with a match, and Reason with unusable.
	Name   string      `json:"name,omitempty"`
	Reason face.Reason `json:"reason,omitempty"`
}

func newScene(frame face.Frame, tracks []*track.Track) Scene {
	scene := Scene{Frame: frame.Index, Time: frame.Time, Width: frame.Width, Height: frame.Height, Faces: make([]Seen, len(tracks))}
	for i, t := range tracks {
		v := t.Standing()
		scene.Faces[i] = Seen{Track: v.Track, Box: v.Box.Pixels(), Answer: v.Type, Name: v.Person.Name, Reason: v.Reason}
	}
	return scene
}
