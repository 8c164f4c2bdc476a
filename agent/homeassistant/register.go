package homeassistant

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
)

const registerFile = "homeassistant.json"

// register is the entities that Home Assistant may know. It is kept on disk, as
// a door leaves the configuration while the daemon is stopped.
type register struct {
	// Topic is where they were announced.
	Topic      string     `json:"topic"`
	Components components `json:"components"`

	present components
	path    string
	saved   []byte
	log     *slog.Logger
}

// loadRegister passes over what was announced on another topic: the data folder
// may be a copy, and its first device still at work.
func loadRegister(dataDir, topic string, log *slog.Logger) *register {
	r := &register{path: filepath.Join(dataDir, registerFile), log: log}
	text, err := os.ReadFile(r.path)
	if err == nil {
		r.saved, err = text, json.Unmarshal(text, r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn("the list of Home Assistant's entities is begun anew; delete there any that are left over", "error", err)
	}
	if err != nil || r.Topic != topic || r.Components == nil {
		r.Topic, r.Components = topic, components{}
	}
	return r
}

// update notes which entities there are now.
func (r *register) update(present components) {
	r.present = present
	maps.Copy(r.Components, present)
	if text := encode(r); !bytes.Equal(text, r.saved) {
		r.saved = text
		if err := os.WriteFile(r.path, text, 0o600); err != nil {
			r.log.Warn("the list of Home Assistant's entities was not saved", "error", err)
		}
	}
}

func (r *register) hasRemovals() bool { return len(r.Components) > len(r.present) }

func (r *register) forgetRemovals() { r.Components = maps.Clone(r.present) }

// withRemovals is the present entities, and the removal of each other one.
func (r *register) withRemovals() components {
	all := components{}
	for key, c := range r.Components {
		all[key] = component{Platform: c.Platform}
	}
	maps.Copy(all, r.present)
	return all
}
