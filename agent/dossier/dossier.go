// Package dossier packs all that is held on one person into an archive, for them to read.
package dossier

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io"
	"time"

	"lintel/agent/access"
	"lintel/agent/event"
	"lintel/agent/journal"
)

// Dossier is what fits in memory. It is the archive's person.json.
type Dossier struct {
	Made    time.Time `json:"made"`
	Device  string    `json:"device"`
	Created time.Time `json:"created"`
	// LastSeen is a day, and noted only where people who stay away are erased.
	LastSeen  string               `json:"last_seen,omitempty"`
	Permit    access.Standing      `json:"permit"`
	Texts     []access.ConsentText `json:"consent_texts,omitempty"`
	Templates []Template           `json:"templates,omitempty"`
	Changes   []Change             `json:"changes,omitempty"`
}

// Template is all of one but its embedding, which means nothing to a reader, and would open doors to a thief.
type Template struct {
	ID      string    `json:"id"`
	Added   time.Time `json:"added"`
	Model   string    `json:"model"`
	Source  string    `json:"source"`
	Quality float32   `json:"quality"`
	Width   int       `json:"width"`
	Masked  bool      `json:"masked"`
	Grey    bool      `json:"grey"`
}

// Change is something that was done to the person's record.
type Change struct {
	Time   time.Time `json:"time"`
	By     string    `json:"by"`
	Action string    `json:"action"`
	Detail string    `json:"detail,omitempty"`
}

// Sources give the rest. A picture is a JPEG, or nil if none is kept.
type Sources struct {
	Events func(each func(event.Event) error) error
	Photo  func(template string) ([]byte, error)
	Crop   func(event string) ([]byte, error)
}

// tally is what the archive has come to hold.
type tally struct {
	events, photos, crops int
	incomplete            bool
}

// Write makes the ZIP file. Its paths hold nothing that anybody typed.
func (d Dossier) Write(w io.Writer, from Sources) error {
	a := archive{Writer: zip.NewWriter(w), made: d.Made}
	var t tally
	for _, template := range d.Templates {
		t.photos += a.picture("enrolled/", template.ID, from.Photo)
	}
	events := func(name string, format journal.Format, see func(event.Event)) {
		a.add(name, zip.Deflate, func(w io.Writer) error {
			err := journal.Export(w, format, func(write func(event.Event) error) error {
				return from.Events(func(e event.Event) error { see(e); return write(e) })
			})
			if errors.Is(err, journal.ErrIncomplete) {
				t.incomplete, err = true, nil
			}
			return err
		})
	}
	var sighted []string
	events("events.jsonl", journal.JSONLines, func(event.Event) {})
	events("events.csv", journal.CSV, func(e event.Event) {
		if t.events++; e.Sighting != nil {
			sighted = append(sighted, e.ID)
		}
	})
	for _, id := range sighted {
		t.crops += a.picture("seen/", id, from.Crop)
	}
	a.add("person.json", zip.Deflate, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(d)
	})
	a.add("README.txt", zip.Deflate, func(w io.Writer) error {
		_, err := io.WriteString(w, d.letter(t))
		return err
	})
	return errors.Join(a.failure, a.Close())
}

// archive adds nothing after its first failure.
type archive struct {
	*zip.Writer
	made    time.Time
	failure error
}

func (a *archive) add(name string, method uint16, write func(io.Writer) error) {
	if a.failure != nil {
		return
	}
	header := &zip.FileHeader{Name: name, Method: method, Modified: a.made}
	header.SetMode(0o600)
	var w io.Writer
	if w, a.failure = a.CreateHeader(header); a.failure == nil {
		a.failure = write(w)
	}
}

func (a *archive) picture(folder, id string, get func(id string) ([]byte, error)) (added int) {
	var jpeg []byte
	if a.failure == nil {
		jpeg, a.failure = get(id)
	}
	if jpeg == nil {
		return 0
	}
	a.add(folder+id+".jpg", zip.Store, func(w io.Writer) error {
		_, err := w.Write(jpeg)
		return err
	})
	return 1
}
