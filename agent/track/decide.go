package track

import (
	"time"

	"lintel/agent/event"
	"lintel/face"
)

const (
	// Any answer needs this many looks, over this long a time.
	minLooks = 3
	minSpan  = 120 * time.Millisecond
	// slack is how far below the threshold an earlier look may be and still
	// support a match. The newest, and the pooled looks, get none.
	slack = 0.15

	// A face that is at most this far below a threshold may yet reach it.
	hope = 0.28
	// Someone who walks up is seen badly at first, so "unknown" waits: briefly for
	// a face that is nothing like anyone enrolled, longer while there is hope.
	strangerPatience, hopefulPatience = time.Second, 2 * time.Second

	// The waits between looks: while there is hope, at a face that is nothing like
	// anyone enrolled, at one that has its answer, and after a spoof.
	hopefulWait  = 120 * time.Millisecond
	strangerWait = 300 * time.Millisecond
	answeredWait = 500 * time.Millisecond
	spoofWait    = time.Second
)

// Observe adds a usable view of the track's face in the latest frame, and
// returns what there is to announce. It calls liveness only if the answer matters.
func (tr *Tracker) Observe(t *Track, sample face.Sample, liveness func() (float32, error)) ([]Verdict, error) {
	nearest, err := tr.search(sample)
	if err != nil {
		return nil, err
	}
	l := look{Sample: sample, time: t.seen, nearest: nearest, attentive: t.Attentive}
	t.hindrance = ""

	// A face that is known to be nobody's has no need to prove that it is alive.
	isStranger := t.told == event.Unknown && !nearest.Within(slack) && !t.changedFace(l)
	if !isStranger && !sample.Traits.Grey {
		if l.live, err = liveness(); err != nil {
			return nil, err
		}
	}

	var verdicts []Verdict
	if t.changedOwner(l) {
		verdicts = t.lastWord()
		t.owner = tr.newOwner()
	}
	if t.likeness == nil {
		t.firstLook = t.seen
	}
	t.recent = t.recent.with(l)
	if t.named.ID != "" || isStranger {
		t.looks = nil
		if t.doubts == 0 {
			t.nextLook = t.seen.Add(answeredWait)
			t.likeness = face.Pool([]face.Sample{sample, {Embedding: t.likeness, Traits: face.Traits{Quality: 1}}}).Embedding
		}
		return verdicts, nil
	}

	// Looks by day and by night are no evidence for each other.
	t.looks = t.looks.with(l).latest(func(old look) bool { return old.Traits.Grey == sample.Traits.Grey })
	v, err := tr.decide(t)
	if err != nil || v.Type == "" {
		return verdicts, err
	}
	if tr.isNews(t, v) {
		verdicts = append(verdicts, v)
	}
	t.told = v.Type
	return verdicts, nil
}

func (l look) supports(person string) bool {
	return l.nearest.Person.ID == person && l.nearest.Within(slack)
}

// decide weighs the track's looks. A verdict without a type means "not yet".
func (tr *Tracker) decide(t *Track) (Verdict, error) {
	// Identity and liveness must come from the same frames, or a print could
	// borrow the liveness of whoever holds it.
	nearest := t.looks.newest().nearest
	candidate := nearest.Person.ID
	wait, patience := strangerWait, strangerPatience
	if nearest.Within(hope) {
		wait, patience = hopefulWait, hopefulPatience
	}
	looks := t.looks.latest(func(l look) bool { return l.supports(candidate) })
	supported := len(looks) > 0
	if len(t.looks) < minLooks {
		wait = hopefulWait
	}
	if !supported {
		looks = t.looks
		t.nextLook = t.seen.Add(wait)
	}
	pooled := looks.pool()
	t.likeness = pooled.Embedding
	result, err := tr.search(pooled)
	if err != nil {
		return Verdict{}, err
	}

	v := t.verdict(event.Unusable)
	v.Score, v.Live, v.Reason = result.Score, looks.live(), face.TooBrief
	v.Masked = looks.mostly(func(l look) bool { return l.Traits.Masked })
	v.Attentive = looks.attentive()
	if !looks.spans(minLooks, minSpan) {
		if t.parting.Type != event.Unknown {
			t.parting = v
		}
		return Verdict{}, nil
	}

	suspect := t.suspect || supported && tr.visits.of(candidate, t.seen).suspect
	switch alive := judgeLiveness(looks, suspect); {
	case alive == fake:
		if supported {
			tr.visits.of(candidate, t.seen).suspect = true
		}
		t.suspect, t.looks, t.recent, t.nextLook = true, nil, nil, t.seen.Add(spoofWait)
		v.Type, v.Reason = event.Spoof, ""
		return v, nil
	// The newest look must pass by itself too, or the next in the queue could ride on the earlier ones.
	case alive == live && nearest.Accepted() && result.Accepted() && result.Person.ID == candidate:
		t.named, t.nextLook = result.Person, t.seen.Add(answeredWait)
		v.Type, v.Reason, v.Person, v.Template = event.Match, "", result.Person, result.Template
		return v, nil
	case !result.Within(0):
		v.Type, v.Reason = event.Unknown, ""
		if t.parting = v; alive == live && t.seen.Sub(t.firstLook) >= patience {
			return v, nil
		}
	default:
		v.Reason = face.Uncertain
		t.parting = v
	}
	return Verdict{}, nil
}

// isNews reports whether a verdict has yet to be announced.
func (tr *Tracker) isNews(t *Track, v Verdict) bool {
	if v.Type != event.Match {
		return v.Type != t.told
	}
	visit := tr.visits.of(v.Person.ID, t.seen)
	first := !visit.matched
	visit.matched, visit.suspect = true, false
	return first
}
