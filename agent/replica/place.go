package replica

import (
	"encoding/json"
	"errors"
)

// Moment is one on the way into or out of a site.
type Moment string

// The moments.
const (
	Never  Moment = ""
	Joined Moment = "joined"
	Left   Moment = "left"
)

// Place is what this device alone knows of its part in a site.
type Place struct {
	// Clear says when the people here are to be erased. It is stored ahead, so that
	// no crash leaves a door's own people in a site, or a site's in a lone door.
	Clear Moment `json:"clear,omitempty"`
	// Keys is how many had been made when they last were.
	Keys uint64 `json:"keys,omitempty"`
	// Managed says that this device has been one of the site's managers.
	Managed bool `json:"managed,omitempty"`
	// Doors are those that each other member last said that it has, by its id.
	Doors map[string][]string `json:"doors,omitempty"`
}

// Place never waits. The caller does not change its map.
func (r *Replica) Place() Place { return *r.place.Load() }

// SetPlace needs Lock.
func (r *Replica) SetPlace(p Place) error {
	text, _ := json.Marshal(p) // plain values
	err := r.keep(placeNote, text)
	if err == nil {
		r.place.Store(&p)
	}
	return err
}

func (r *Replica) loadPlace() error {
	var p Place
	text, err := r.disk.SiteNote(placeNote)
	if text != nil {
		err = json.Unmarshal(text, &p)
	}
	r.place.Store(&p)
	return err
}

// Clear erases everyone, the policy and all that came from a site. It needs Lock.
func (r *Replica) Clear() error {
	var everyone []string
	for _, p := range r.gallery.People() {
		everyone = append(everyone, p.ID)
	}
	r.gallery.Replica().Set(nil, everyone)
	r.book.Clear()
	r.receiving.Store(true)
	defer r.receiving.Store(false)
	if err := r.disk.Clear(); err != nil {
		return err
	}
	return r.detach(Place{Keys: r.disk.Keys()})
}

// Detach forgets what came from a site, but for the people and the policy. It needs Lock.
func (r *Replica) Detach() error { return r.detach(Place{}) }

// DisownErasures has none of the erasures so far pass for this device's edits. It needs Lock, and nobody enrolled.
func (r *Replica) DisownErasures() error {
	p := r.Place()
	p.Keys = r.disk.Keys()
	return r.SetPlace(p)
}

func (r *Replica) detach(p Place) error {
	if err := r.disk.ClearNotes(stateNote, placeNote); err != nil {
		return err
	}
	r.unstored.Clear()
	return errors.Join(r.loadLockdown(), r.SetPlace(p))
}

// HoldsASite reports whether a site's records are here.
func (r *Replica) HoldsASite() (holds bool) {
	_ = r.EachKept(func(string, []byte) { holds = true }) // What cannot be read lets nobody in.
	return holds
}
