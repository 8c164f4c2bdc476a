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
	frame int64
	seen  time.Time
	owner
}

// owner is all that is believed about the person in a track. It is thrown away
// whole when somebody else turns out to be there.
type owner struct {
	id        int64
	arrived   time.Time
	sightings int
	looks     evidence
	// likeness is the pooled face of the latest looks.
	likeness face.Embedding
	nextLook time.Time

	// named is the id of the person that the track has matched.
	named string
	// doubts counts the successive looks that were not of that person.
	doubts int
	// suspect is set once the face has failed liveness.
	suspect bool
	// told is the latest answer that was announced.
	told event.Type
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
	Reason      face.Reason
}

const (
	// A track that was unseen for this long, or moved this much, may have changed owner.
	hiddenFor  = 200 * time.Millisecond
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
	// Everyone is too small at a distance, so any other reason says more.
	if t.likeness == nil && (reason != face.TooSmall || t.parting.Reason == "" || t.parting.Reason == reason) {
		t.parting = t.verdict(event.Unusable)
		t.parting.Reason = reason
	}
}

// Standing is what is believed of the face now.
func (t *Track) Standing() Verdict { return t.verdict(t.told) }

func (t *Track) verdict(kind event.Type) Verdict {
	return Verdict{Type: kind, Track: t.id, Frame: t.frame, Box: t.Box}
}

func (t *Track) lastWord() []Verdict {
	if t.told != "" || t.parting.Type == "" || t.sightings < minSightings {
		return nil
	}
	return []Verdict{t.parting}
}
