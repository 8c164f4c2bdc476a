package wiring

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lintel/agent/config"
	"lintel/firmware/gpio"
	"lintel/store/durable"
)

// Driven lists the pins that the doors drive.
func Driven(doors []config.Door) (pins []gpio.Pin) {
	for _, d := range doors {
		if !d.Shadow {
			pins = append(pins, d.Outputs()...)
		}
	}
	return pins
}

// Record is a file that lists the pins which a daemon drives, for whoever
// restores them after a kill. By then the configuration may say otherwise, or be broken.
type Record string

// RecordOf is that of a data folder. Under systemd it is in memory, and ends with the service.
func RecordOf(dataDir string) Record {
	return Record(filepath.Join(cmp.Or(os.Getenv("RUNTIME_DIRECTORY"), dataDir), "pins.json"))
}

// Keep replaces the list. If it cannot, it leaves none rather than a wrong one.
func (r Record) Keep(pins []gpio.Pin) error {
	if len(pins) == 0 {
		return r.Drop()
	}
	text, err := json.Marshal(pins)
	if err == nil {
		err = durable.Replace(string(r), text)
	}
	if err != nil {
		return errors.Join(err, r.Drop())
	}
	return nil
}

// Drop removes the list, once its pins are idle.
func (r Record) Drop() error {
	if err := os.Remove(string(r)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Pins reads the list. There is none after a clean stop.
func (r Record) Pins() (pins []gpio.Pin, ok bool) {
	text, err := os.ReadFile(string(r))
	ok = err == nil && json.Unmarshal(text, &pins) == nil
	return pins, ok
}

// Restore puts pins back to idle, and counts those that it could. A network relay has its own timer.
func Restore(pins []gpio.Pin) (restored int, failed error) {
	for _, pin := range pins {
		if err := gpio.Restore(pin); err != nil {
			failed = errors.Join(failed, err)
		} else {
			restored++
		}
	}
	return restored, failed
}
