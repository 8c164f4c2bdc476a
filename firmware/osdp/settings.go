package osdp

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lintel/firmware/wiegand"
	"lintel/secret"
)

// Settings say how a reader joins its panel. Without a Port there is no reader.
type Settings struct {
	Port    string `yaml:"port"`
	Address int    `yaml:"address"`
	// Baud is zero for 9600.
	Baud int `yaml:"baud"`
	// Bits is zero for 26.
	Bits wiegand.Format `yaml:"bits"`
	// Key is a Secure Channel base key in hexadecimal, typed into the panel too.
	Key secret.Text `yaml:"key"`
	// Commissioning lets the panel set a key, as long as the reader has none.
	Commissioning bool `yaml:"commissioning"`
}

var bauds = []int{9600, 19200, 38400, 57600, 115200, 230400}

// Check finds a bad value, and names its key.
func (s Settings) Check() (key string, err error) {
	if s.Port == "" && s.Address == 0 && s.Baud == 0 && s.Bits == 0 && s.Key.IsZero() && !s.Commissioning {
		return "", nil
	}
	_, badKey := parseKey(s.Key)
	switch {
	case !filepath.IsAbs(s.Port):
		return "port", errors.New("give the full path of the RS-485 adapter, such as /dev/ttyUSB0 or its name in /dev/serial/by-id")
	case s.Address < 0 || s.Address >= broadcast:
		return "address", fmt.Errorf("%d is not between 0 and %d", s.Address, broadcast-1)
	case !slices.Contains(bauds, s.line().Baud):
		return "baud", fmt.Errorf("%d is not one of %v", s.Baud, bauds)
	case s.format().Validate() != nil:
		return "bits", s.format().Validate()
	case badKey != nil:
		return "key", badKey
	case s.Commissioning && !s.Key.IsZero():
		return "commissioning", errors.New("a reader with a key needs no commissioning; remove one or the other")
	}
	return "", nil
}

func (s Settings) line() line { return line{s.Address, cmp.Or(s.Baud, bauds[0])} }

func (s Settings) format() wiegand.Format { return cmp.Or(s.Bits, wiegand.Bits26) }

// parseKey takes a key as panels show it, with or without separators. No text gives no key.
func parseKey(text secret.Text) ([]byte, error) {
	if text.IsZero() {
		return nil, nil
	}
	key, err := hex.DecodeString(strings.NewReplacer(" ", "", ":", "", "-", "", "0x", "").Replace(text.Reveal()))
	if err != nil || len(key) != keySize {
		return nil, errors.New("a key is 32 hexadecimal digits; `openssl rand -hex 16` makes one")
	}
	return key, checkKey(key)
}

// checkKey refuses the default key, and the others that count up, count down or repeat one byte.
func checkKey(key []byte) error {
	steps := make([]byte, len(key)-1)
	for i := range steps {
		steps[i] = key[i+1] - key[i]
	}
	if bytes.Count(steps, steps[:1]) == len(steps) {
		return errors.New("anyone can guess this key; use a random one, as `openssl rand -hex 16` makes")
	}
	return nil
}
