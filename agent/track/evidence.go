package track

import (
	"slices"
	"time"

	"lintel/agent/gallery"
	"lintel/face"
)

const (
	maxLooks = 8
	// looksLast is how long a look counts as evidence.
	looksLast = 2 * time.Second
)

// look is what one frame showed of a face.
type look struct {
	face.Sample
	time      time.Time
	nearest   gallery.Result
	live      float32
	attentive bool
}

// evidence is a track's recent looks, the oldest first.
type evidence []look

func (e evidence) with(l look) evidence {
	e = slices.DeleteFunc(append(e, l), func(old look) bool { return l.time.Sub(old.time) > looksLast })
	return e[max(0, len(e)-maxLooks):]
}

func (e evidence) newest() look { return e[len(e)-1] }

// latest returns the unbroken run of looks, up to the newest, that satisfy keep.
func (e evidence) latest(keep func(look) bool) evidence {
	start := len(e)
	for start > 0 && keep(e[start-1]) {
		start--
	}
	return e[start:]
}

// spans reports whether there are that many looks, over that long a time.
func (e evidence) spans(looks int, duration time.Duration) bool {
	return len(e) >= looks && e.newest().time.Sub(e[0].time) >= duration
}

func (e evidence) mostly(holds func(look) bool) bool {
	count := 0
	for _, l := range e {
		if holds(l) {
			count++
		}
	}
	return 2*count > len(e)
}

// attentive weighs the last few looks, since a blink is no lack of attention.
func (e evidence) attentive() bool {
	return e[max(0, len(e)-minLooks):].mostly(func(l look) bool { return l.attentive })
}

func (e evidence) live() float32 {
	var sum float32
	for _, l := range e {
		sum += l.live
	}
	return sum / float32(len(e))
}

func (e evidence) pool() face.Sample {
	samples := make([]face.Sample, len(e))
	for i, l := range e {
		samples[i] = l.Sample
	}
	return face.Pool(samples)
}
