// Package track follows faces from frame to frame, and decides who each one is
// on the evidence of several frames. It is a state machine that is told the
// time, so a replay and the tests run the very code that runs the door.
package track

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"lintel/agent/gallery"
	"lintel/face"
)

const (
	// lostAfter is how long a track waits for its face to reappear.
	lostAfter = time.Second
	// maxStep is how far a face may move between two sightings, in its own widths.
	maxStep = 1.0
	// maxGrowth is how much its width may change.
	maxGrowth = 1.6
)

// Search finds the enrolled person nearest to a face.
type Search func(face.Sample) (gallery.Result, error)

// Tracker holds the faces in front of one camera.
type Tracker struct {
	search  Search
	ids     *atomic.Int64
	tracks  []*Track
	visits  visits
	updated time.Time
}

// NewTracker returns a tracker that numbers its tracks from ids, which cameras may share.
func NewTracker(search Search, ids *atomic.Int64) *Tracker {
	return &Tracker{search: search, ids: ids, visits: visits{}}
}

// Update takes the faces of a frame. It returns their tracks, and the last word
// on tracks that have ended without one.
func (tr *Tracker) Update(now time.Time, frame int64, found []face.Detection) (seen []*Track, ended []Verdict) {
	// However slow the frames, a face is not lost until one has lacked it.
	ended = tr.drop(func(t *Track) bool { return now.Sub(t.seen) > lostAfter && t.seen.Before(tr.updated) })
	tr.updated = now
	tr.visits.expire(now)

	owners := tr.assign(found)
	for i, d := range found {
		t := owners[i]
		if t == nil {
			t = &Track{owner: tr.newOwner()}
			tr.tracks = append(tr.tracks, t)
		}
		t.move(now, frame, d)
		tr.visits.prolong(t.named.ID, now)
		seen = append(seen, t)
	}
	return seen, ended
}

// Idle reports whether nobody is being followed.
func (tr *Tracker) Idle() bool { return len(tr.tracks) == 0 }

// Flush ends every track, as when the frames have stopped.
func (tr *Tracker) Flush() []Verdict { return tr.drop(func(*Track) bool { return true }) }

func (tr *Tracker) drop(gone func(*Track) bool) (ended []Verdict) {
	tr.tracks = slices.DeleteFunc(tr.tracks, func(t *Track) bool {
		if !gone(t) {
			return false
		}
		ended = append(ended, t.lastWord()...)
		return true
	})
	return ended
}

// assign gives each detection the nearest track that it could continue, or nil.
func (tr *Tracker) assign(found []face.Detection) []*Track {
	type pair struct {
		track     *Track
		detection int
		step      float32
	}
	var pairs []pair
	for _, t := range tr.tracks {
		for i, d := range found {
			narrow, wide := min(t.Box.W, d.Box.W), max(t.Box.W, d.Box.W)
			if step := t.Box.Centre().Distance(d.Box.Centre()) / wide; step <= maxStep && wide <= maxGrowth*narrow {
				pairs = append(pairs, pair{t, i, step})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.step, b.step) })
	owners := make([]*Track, len(found))
	for _, p := range pairs {
		if owners[p.detection] == nil && !slices.Contains(owners, p.track) {
			owners[p.detection] = p.track
		}
	}
	return owners
}

func (tr *Tracker) newOwner() owner { return owner{id: tr.ids.Add(1)} }
