package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"lintel/agent/mqtt"
)

// A checker is a section that can find a bad value in itself.
type checker interface {
	check() (key string, err error)
}

// rule is a key, and what is wrong with its value, if anything.
type rule struct {
	key string
	err error
}

func firstBroken(rules ...rule) (string, error) {
	for _, r := range rules {
		if r.err != nil {
			return r.key, r.err
		}
	}
	return "", nil
}

// Check finds a bad value among those that flags can set.
func (c *Config) Check() error {
	sections := []checker{c, &c.MQTT}
	for i := range c.Cameras {
		sections = append(sections, &c.Cameras[i])
	}
	for _, section := range sections {
		if _, err := section.check(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) check() (string, error) {
	return firstBroken(
		rule{"device", mqtt.ValidateDevice(c.Device)},
		rule{"threads", checkRange("threads", c.Threads, 0, 64)},
		rule{"delegate", c.DelegateSpec().CheckName()},
		rule{"delegate_options", c.DelegateSpec().CheckOptions()},
		rule{"delegate_models", c.DelegateSpec().CheckModels()},
		rule{"listen", checkAddress(c.Listen)},
		rule{"cameras", c.nameCameras()},
		rule{"doors", c.checkDoors()},
	)
}

// nameCameras numbers the cameras that have no name, and refuses a name used twice.
func (c *Config) nameCameras() error {
	taken := map[string]bool{}
	for i := range c.Cameras {
		camera := &c.Cameras[i]
		if camera.Name == "" {
			camera.Name = "camera" + strconv.Itoa(i+1)
		}
		if taken[camera.Name] {
			return fmt.Errorf("two cameras are named %q; give each its own name", camera.Name)
		}
		taken[camera.Name] = true
	}
	return nil
}

func (r *Recognition) check() (string, error) {
	return "min_face", checkMinFace(r.MinFace)
}

func checkMinFace(width int) error { return checkRange("pixels", width, 24, 1000) }

// Check finds a bad value in a camera that no file gave.
func (c Camera) Check() error {
	if key, err := c.check(); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func (c *Camera) check() (string, error) {
	if c.URL.IsZero() {
		return "url", errors.New("a camera needs a url")
	}
	if !c.Zone.Valid() {
		return "zone", errors.New("left, top, right and bottom are shares of the picture from 0 to 1, with left before right and top before bottom")
	}
	if c.MinFace != 0 && checkMinFace(c.MinFace) != nil {
		return "min_face", checkMinFace(c.MinFace)
	}
	if err := c.Source().Turn.Validate(); err != nil {
		return "rotate", err
	}
	return "url", c.Source().Validate()
}

func (m *MQTT) check() (string, error) {
	if !m.URL.IsZero() {
		return "url", m.Options("any").Validate()
	}
	if m.User != "" || !m.Password.IsZero() || m.CA != "" || m.Cert != "" || m.Key != "" || m.Fingerprint != "" {
		return "url", errors.New("the other mqtt settings need the broker's url, such as mqtt://homeassistant.local")
	}
	return "", nil
}

func (b *Broker) check() (string, error) { return "listen", checkAddress(b.Listen) }

func (c *Console) check() (string, error) {
	address, err := url.Parse(c.URL)
	switch {
	case c.URL != "" && (err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || strings.TrimSuffix(c.URL, "/") != address.Scheme+"://"+address.Host):
		return "url", errors.New("give a scheme and a host with no path, such as https://door.example.org")
	case (c.Cert == "") != (c.Key == ""):
		return "cert", errors.New("cert and key go together")
	case c.Cert != "" && c.PlainHTTP:
		return "plain_http", errors.New("a certificate is of no use without TLS; remove one or the other")
	}
	return "webrtc_listen", checkAddress(c.WebRTCListen)
}

func checkRange(unit string, value, low, high int) error {
	if value < low || value > high {
		return fmt.Errorf("%d is not between %d and %d %s", value, low, high, unit)
	}
	return nil
}

func checkAddress(address string) error {
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); address != "" && err != nil {
		return fmt.Errorf("%q is not a host and port, such as 127.0.0.1:8080", address)
	}
	return nil
}
