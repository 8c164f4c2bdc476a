package broker

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"lintel/agent/mqtt"
	"lintel/secret"
	"lintel/store/durable"
)

const (
	maxDevices = 32
	// deviceUser, with a device's name after it, is that device's user name.
	deviceUser = "device-"
)

// editing is enough, as only the process that holds the data folder edits.
var editing sync.Mutex

// digests has the SHA-256 of each device's password, by the device's name.
// The passwords are random, so a slow hash would add nothing.
type digests map[string]string

func digest(password []byte) string { return fmt.Sprintf("%x", sha256.Sum256(password)) }

// Devices lists the other Lintels that have a login.
func (o Options) Devices() ([]string, error) {
	all, err := o.readDevices()
	return slices.Sorted(maps.Keys(all)), err
}

// AddDevice makes a login for the Lintel of that name, in place of any that it had.
func (o Options) AddDevice(name string) (Credentials, error) {
	if err := mqtt.ValidateDevice(name); err != nil {
		return Credentials{}, err
	}
	if name == o.Device {
		return Credentials{}, fmt.Errorf("%s is this device's own name; give the other one a name of its own, with `device` in its configuration", name)
	}
	password := rand.Text()
	return Credentials{User: deviceUser + name, Password: secret.New(password)}, o.editDevices(func(all digests) error {
		if all[name] = digest([]byte(password)); len(all) > maxDevices {
			return fmt.Errorf("the embedded broker serves up to %d other devices; remove one, or use a broker of your own", maxDevices)
		}
		return nil
	})
}

// RemoveDevice takes a login away. A running broker ends its sessions within a second.
func (o Options) RemoveDevice(name string) error {
	return o.editDevices(func(all digests) error {
		if all[name] == "" {
			return fmt.Errorf("no device named %q has a login; see `lintel broker list`", name)
		}
		delete(all, name)
		return nil
	})
}

func (o Options) devicesFile() string { return filepath.Join(o.DataDir, "broker-devices.json") }

func (o Options) readDevices() (digests, error) {
	content, err := os.ReadFile(o.devicesFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var all digests
	if err := json.Unmarshal(content, &all); err != nil {
		return nil, fmt.Errorf("%s is damaged; delete it, and add the devices again: %w", o.devicesFile(), err)
	}
	return all, nil
}

func (o Options) editDevices(edit func(digests) error) error {
	editing.Lock()
	defer editing.Unlock()
	was, err := o.readDevices()
	if err != nil {
		return err
	}
	all := digests{}
	maps.Copy(all, was)
	if err := edit(all); err != nil {
		return err
	}
	content, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return durable.Replace(o.devicesFile(), content)
}
