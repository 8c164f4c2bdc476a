// Package cameras joins the cameras of the configuration file with those that
// the console keeps in the store.
package cameras

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"lintel/agent/config"
	"lintel/agent/refusal"
	"lintel/face"
	"lintel/secret"
	"lintel/store"
)

// maxStored bounds the child processes that the API can cause.
const maxStored = 32

// record is a camera as it is stored. One without a URL only adds to the file's
// camera of its name.
type record struct {
	URL         string    `json:"url,omitempty"`
	User        string    `json:"user,omitempty"`
	Password    string    `json:"password,omitempty"`
	Fingerprint string    `json:"fingerprint,omitempty"`
	Rotate      int       `json:"rotate,omitempty"`
	Mirror      bool      `json:"mirror,omitempty"`
	MinFace     int       `json:"min_face,omitempty"`
	Zone        face.Zone `json:"zone,omitzero"`
	NightMatch  bool      `json:"night_match,omitempty"`
}

// Camera is a camera's settings, from wherever they come.
type Camera struct {
	config.Camera
	// Locked lists the keys that the file or a flag sets.
	Locked []string
}

// SameSource reports whether both cameras are reached in the same way, and turned alike.
func (c Camera) SameSource(o Camera) bool {
	return c.URL.Reveal() == o.URL.Reveal() && c.User == o.User && c.Password.Reveal() == o.Password.Reveal() && c.Fingerprint == o.Fingerprint &&
		c.Source().Turn == o.Source().Turn
}

// List is all the cameras. It is safe for concurrent use.
type List struct {
	table store.Table[record]

	mu     sync.Mutex
	file   []config.Camera
	stored map[string]record
}

// Open reads the stored cameras. With store.ErrDamaged the rest still work.
func Open(people *store.People, file []config.Camera) (l *List, err error) {
	l = &List{file: file, table: store.NewTable[record](people, "cameras")}
	l.stored, err = l.table.All()
	return l, err
}

// SetFile replaces the cameras of the configuration file.
func (l *List) SetFile(file []config.Camera) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file = file
}

// All returns the file's cameras, and then the others by name.
func (l *List) All() (all []Camera) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.file {
		all = append(all, l.join(c.Name, l.stored[c.Name]))
	}
	for _, name := range slices.Sorted(maps.Keys(l.stored)) {
		if l.inFile(name) == nil && l.exists(name) {
			all = append(all, l.join(name, l.stored[name]))
		}
	}
	return all
}

// Names lists those of All, whether or not they are running yet.
func (l *List) Names() (names []string) {
	for _, c := range l.All() {
		names = append(names, c.Name)
	}
	return names
}

// Add stores a new camera.
func (l *List) Add(e Edit) (Camera, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch err := checkName(e.Name); {
	case err != nil:
		return Camera{}, err
	case l.exists(e.Name):
		return Camera{}, refusal.Conflict.Errorf("there is a camera named %q already; choose another name", e.Name)
	case len(l.stored) >= maxStored:
		return Camera{}, refusal.Conflict.Errorf("%d cameras are the limit; remove one first", maxStored)
	}
	c, _, err := l.save(e)
	return c, err
}

// Change edits a camera, and lists the keys that this changed.
func (l *List) Change(e Edit) (Camera, []string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.exists(e.Name) {
		return Camera{}, nil, NoSuch(e.Name)
	}
	return l.save(e)
}

// Try returns the camera that an edit would give, new or changed, and saves nothing.
func (l *List) Try(e Edit) (Camera, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r, _, err := l.edited(e)
	return l.join(e.Name, r), err
}

// Remove deletes a camera that is not the file's.
func (l *List) Remove(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.exists(name):
		return NoSuch(name)
	case l.inFile(name) != nil:
		return refusal.Conflict.Errorf("the camera %q comes from the configuration file or a flag; remove it there", name)
	}
	if err := l.table.Change([]string{name}, nil); err != nil {
		return fmt.Errorf("remove the camera: %w", err)
	}
	delete(l.stored, name)
	return nil
}

// NoSuch is the error for a name that is no camera's.
func NoSuch(name string) error { return refusal.NotFound.Errorf("there is no camera named %q", name) }

func (l *List) save(e Edit) (Camera, []string, error) {
	r, changed, err := l.edited(e)
	if err != nil {
		return Camera{}, nil, err
	}
	if err := l.table.Put(e.Name, r); err != nil {
		return Camera{}, nil, fmt.Errorf("save the camera: %w", err)
	}
	l.stored[e.Name] = r
	return l.join(e.Name, r), changed, nil
}

func (l *List) exists(name string) bool { return l.inFile(name) != nil || l.stored[name].URL != "" }

func (l *List) inFile(name string) *config.Camera {
	if i := slices.IndexFunc(l.file, func(c config.Camera) bool { return c.Name == name }); i >= 0 {
		return &l.file[i]
	}
	return nil
}

// join lays what the file says of a camera over its record.
func (l *List) join(name string, r record) Camera {
	c := Camera{Locked: []string{}, Camera: config.Camera{
		Name: name, URL: secret.New(r.URL), User: r.User, Password: secret.New(r.Password), Fingerprint: r.Fingerprint,
		Rotate: r.Rotate, Mirror: r.Mirror, MinFace: r.MinFace, Zone: r.Zone, NightMatch: r.NightMatch,
	}}
	file := l.inFile(name)
	if file == nil {
		return c
	}
	// The source is locked as a whole, so that nobody can redirect the file's password.
	c.URL, c.User, c.Password, c.Fingerprint = file.URL, file.User, file.Password, file.Fingerprint
	c.Locked = []string{"url", "user", "password", "fingerprint"}
	if file.Sets("rotate") {
		c.Rotate, c.Locked = file.Rotate, append(c.Locked, "rotate")
	}
	if file.Sets("mirror") {
		c.Mirror, c.Locked = file.Mirror, append(c.Locked, "mirror")
	}
	if file.Sets("min_face") {
		c.MinFace, c.Locked = file.MinFace, append(c.Locked, "min_face")
	}
	if file.Sets("zone") {
		c.Zone, c.Locked = file.Zone, append(c.Locked, "zone")
	}
	if file.Sets("night_match") {
		c.NightMatch, c.Locked = file.NightMatch, append(c.Locked, "night_match")
	}
	return c
}
