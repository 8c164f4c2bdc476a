package track

import (
	"time"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/face"
)

// Track is a box that moves through the picture.
type Track struct {
	face.Detection
	// Bearing is that of the latest look. The caller sets it.
	Bearing
	frame int64
	seen  time.Time
	owner
}

// Bearing is how a face stood to the camera.
type Bearing struct {
	// Pose is nil until landmarks have been found.
	Pose      *face.Pose
	Attentive bool
	Infrared  bool
}

// owner is all that is believed about the person in a track. It is thrown away
// whole when somebody else turns out to be there.
type owner struct {
	id        int64
	firstLook time.Time
	sightings int
	// looks are spent on an answer. recent are the same, but go on after it, for a door.
	looks, recent evidence
	// likeness is the pooled face of the latest looks.
	likeness face.Embedding
	nextLook time.Time

	// named is the person whom the track has matched.
	named gallery.Person
	// doubts counts the successive looks that were not of that person.
	doubts int
	// suspect is set once the face has failed liveness.
	suspect bool
	// told is the latest answer that was announced.
	told event.Type
	// hindrance is why the latest look was of no use, if it was not.
	hindrance face.Reason
	// parting is the answer to give if the face leaves now.
	parting Verdict
}

// Verdict is an answer about a track.
type Verdict struct {
	Type  event.Type
	Track int64
	Frame int64
	Box   face.Box
	// Person is set in a match alone.
	Person      gallery.Person
	Template    string
	Score, Live float32
	Masked      bool
	Bearing
	Reason face.Reason
}

const (
	// A track that was unseen for this long, or moved this much, may have changed owner.
	hiddenFor  = 150 * time.Millisecond
	minOverlap = 0.4
	// A box seen less often than this is a flicker of the detector, and not worth an event.
	minSightings = 3
)

func (t *Track) move(now time.Time, frame int64, d face.Detection) {
	if !t.suspect && (now.Sub(t.seen) > hiddenFor || t.Box.IoU(d.Box) < minOverlap) {
		t.nextLook = now
	}
	t.Detection, t.frame, t.seen = d, frame, now
	t.sightings++
}

// WantsLook reports whether the face is worth the networks' time in this frame.
func (t *Track) WantsLook() bool { return !t.seen.Before(t.nextLook) }

// Refuse notes that the face could not be used in this frame.
func (t *Track) Refuse(reason face.Reason) {
	t.hindrance = reason
	// Everyone is too small at a distance, so any other reason says more.
	if t.likeness == nil && (reason != face.TooSmall || t.parting.Reason == "" || t.parting.Reason == reason) {
		t.parting = t.verdict(event.Unusable)
		t.parting.Reason = reason
	}
}

// Ignore notes that the face is none of the door's business in this frame. A
// face that is never anything else causes no event.
func (t *Track) Ignore(reason face.Reason) { t.hindrance, t.looks, t.recent = reason, nil, nil }

// Standing is what is believed of the face now. A name stands only while the
// latest look bears it out.
func (t *Track) Standing() Verdict {
	switch {
	case t.hindrance != "":
		v := t.verdict(event.Unusable)
		v.Reason = t.hindrance
		return v
	case t.doubts > 0:
		return t.verdict("")
	}
	v := t.verdict(t.told)
	v.Person = t.named
	return v
}

func (t *Track) verdict(kind event.Type) Verdict {
	return Verdict{Type: kind, Track: t.id, Frame: t.frame, Box: t.Box, Bearing: t.Bearing}
}

func (t *Track) lastWord() []Verdict {
	if t.told != "" || t.parting.Type == "" || t.sightings < minSightings {
		return nil
	}
	return []Verdict{t.parting}
}
