package track

import "time"

// visitEnd is how long someone must be unseen before their return is a new visit.
const visitEnd = 5 * time.Second

// visit outlives tracks, so that hiding a face for a moment neither repeats a
// match nor clears a suspicion.
type visit struct {
	seen    time.Time
	matched bool
	suspect bool
}

// visits are keyed by the person's id.
type visits map[string]*visit

// of returns a person's visit, beginning one if need be.
func (vs visits) of(person string, now time.Time) *visit {
	if vs[person] == nil {
		vs[person] = &visit{}
	}
	vs.prolong(person, now)
	return vs[person]
}

func (vs visits) suspects(person string) bool { return vs[person] != nil && vs[person].suspect }

func (vs visits) prolong(person string, now time.Time) {
	if v := vs[person]; v != nil {
		v.seen = now
	}
}

func (vs visits) expire(now time.Time) {
	for person, v := range vs {
		if now.Sub(v.seen) > visitEnd {
			delete(vs, person)
		}
	}
}
