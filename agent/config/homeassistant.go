package config

import (
	"errors"
	"strings"

	"lintel/agent/mqtt"
)

// HomeAssistant is how Home Assistant finds this device.
type HomeAssistant struct {
	Disabled bool `yaml:"disabled"`
	// Prefix is empty for Home Assistant's own default.
	Prefix string `yaml:"prefix"`
}

func (h *HomeAssistant) check() (string, error) {
	switch {
	case h.Prefix == "":
		return "", nil
	case strings.HasSuffix(h.Prefix, "/") || strings.HasPrefix(h.Prefix+"/", mqtt.Root):
		return "prefix", errors.New("give Home Assistant's discovery prefix, which neither ends with / nor lies under " + mqtt.Root)
	}
	return "prefix", mqtt.ValidateTopic(h.Prefix)
}
