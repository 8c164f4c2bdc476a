package track

import (
	"time"

	"lintel/agent/event"
	"lintel/agent/gallery"
	"lintel/face"
)

// Fresh is how old the looks that open a door may be.
const Fresh = time.Second

// Compare is a face against one person's templates, as though nobody else were enrolled.
type Compare func(face.Sample) gallery.Result

// Prove says what the latest look shows, for a door. A match is announced once
// and then remembered, but a door needs the same standard met again by the frame
// in hand, and never takes a night match. With claim set, the face is checked
// against that one person.
//
// The verdict is a Match if it is proved, Unknown or Spoof if that is the
// track's answer, Unusable for an infrared match, and else has no type.
func (tr *Tracker) Prove(t *Track, claim Compare) Verdict {
	v := t.verdict("")
	if t.told == event.Spoof {
		v.Type = event.Spoof
	}
	if len(t.recent) == 0 || !t.recent.newest().time.Equal(t.seen) {
		return v
	}
	newest := t.recent.newest()
	v.Score, v.Live, v.Masked = newest.nearest.Score, newest.live, newest.Traits.Masked
	v.Attentive = t.Heeds()

	switch result := tr.proved(t, claim); {
	case result.Person.ID != "":
		v.Type, v.Person, v.Template, v.Score = event.Match, result.Person, result.Template, result.Score
	case t.told == event.Unknown:
		v.Type = event.Unknown
	case t.named.ID != "" && newest.Traits.Grey:
		v.Type, v.Reason = event.Unusable, face.Infrared
	}
	return v
}

// proved is the newest look's result if the recent ones bear it out, and else nobody's.
func (tr *Tracker) proved(t *Track, claim Compare) (nobody gallery.Result) {
	newest := t.recent.newest()
	compare, person := func(l look) gallery.Result { return l.nearest }, t.named.ID
	if claim != nil {
		compare = func(l look) gallery.Result { return claim(l.Sample) }
		person = compare(newest).Person.ID
	}
	result := compare(newest)
	// A sister who is enrolled herself does not pass with her sister's card.
	isAnother := newest.nearest.Accepted() && newest.nearest.Person.ID != person
	if person == "" || isAnother || result.Person.ID != person || !result.Accepted() {
		return nobody
	}
	looks := t.recent.latest(func(l look) bool {
		r := compare(l)
		return !l.Traits.Grey && r.Person.ID == person && r.Within(slack)
	})
	if !looks.spans(minLooks, minSpan) || judgeLiveness(looks, t.suspect || tr.visits.suspects(person)) != live {
		return nobody
	}
	// What was alive two seconds ago vouches for nothing that is there now.
	if fresh := looks.latest(func(l look) bool { return t.seen.Sub(l.time) <= Fresh }); fresh.live() < LiveScore+clearBy/2 {
		return nobody
	}
	if claim != nil && !claim(looks.pool()).Accepted() {
		return nobody
	}
	return result
}

// Heeds reports whether the person looks at the camera now, and for more than a glance.
func (t *Track) Heeds() bool {
	return len(t.recent) > 0 && t.recent.newest().attentive && t.recent.attentive()
}

// Hurry brings the next look forward, for a door that is waiting on this face.
// A spoof still serves its pause.
func (t *Track) Hurry() {
	if len(t.recent) == 0 {
		return
	}
	if soon := t.recent.newest().time.Add(hopefulWait); soon.Before(t.nextLook) {
		t.nextLook = soon
	}
}
