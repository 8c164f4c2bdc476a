package watch

import (
	"time"

	"lintel/agent/event"
	"lintel/agent/track"
	"lintel/face"
)

// Door is the door that a camera serves. Neither call may block.
type Door interface {
	// Wants is asked before each frame.
	Wants() Wants
	// See is told each look that has an answer.
	See(Look)
}

// Wants is what a door needs of its camera now.
type Wants struct {
	// Asleep stops all recognition, until somebody asks for it.
	Asleep bool
	// Near is the least Look.Size that the door heeds.
	Near float32
	// Eager is set while somebody who has shown a card or a PIN waits for their face to count.
	Eager bool
	// Claim, if set, checks faces against the holder of that card alone.
	Claim track.Compare
}

// Look is what one frame proves about one face.
type Look struct {
	// Time is the frame's.
	Time time.Time
	// Person is set if the face is theirs and alive. Otherwise Reason says why it is not.
	Person *event.Person
	Reason string
	// Size is the face's width as a share of the picture's longer side.
	Size float32
	// Picture is the frame's, and valid only during See.
	Picture face.Image
	*event.Sighting
}

// attendance is a door, if there is one, with what it wants of one frame.
type attendance struct {
	door Door
	Wants
}

func (w *Watcher) attend() (a attendance) {
	if w.Door != nil {
		if a.door = w.Door(); a.door != nil {
			a.Wants = a.door.Wants()
		}
	}
	return a
}

// sleep forgets the faces in view, so that whoever rings next starts afresh.
func (w *Watcher) sleep(frame face.Frame) []event.Event {
	if w.Show != nil && !w.tracker.Idle() {
		w.Show(newScene(frame, nil))
	}
	w.motion = motion{}
	return w.Flush(frame.Time)
}

// waitsOn reports whether a face near the door is worth more looks than usual:
// one that a card or PIN may be for, or a known one that has yet to look up.
func (a attendance) waitsOn(t *track.Track, frame face.Frame) bool {
	return a.door != nil && sizeOf(t.Box, frame) >= a.Near && (a.Eager || !t.Heeds() && t.Standing().Type == event.Match)
}

func (a attendance) tell(tracker *track.Tracker, t *track.Track, frame face.Frame) {
	if a.door == nil {
		return
	}
	v := tracker.Prove(t, a.Claim)
	if v.Type == "" {
		return
	}
	l := Look{Time: frame.Time, Picture: frame.Image, Size: sizeOf(v.Box, frame), Reason: string(v.Reason)}
	if l.Person, l.Sighting = describe(v); l.Person == nil && l.Reason == "" {
		l.Reason = string(v.Type)
	}
	a.door.See(l)
}

func sizeOf(box face.Box, frame face.Frame) float32 {
	return box.W / float32(max(frame.Width, frame.Height))
}
