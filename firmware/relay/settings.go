package relay

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"lintel/secret"
)

// Kind is a relay's firmware.
type Kind string

// The kinds.
const (
	Shelly     Kind = "shelly"
	ShellyGen1 Kind = "shelly-gen1"
	ESPHome    Kind = "esphome"
	Tasmota    Kind = "tasmota"
)

// Settings say how to reach a relay: by URL or by Topic.
type Settings struct {
	Kind Kind        `yaml:"kind" oneof:"shelly shelly-gen1 esphome tasmota"`
	URL  secret.Text `yaml:"url"`
	// Topic is the device's own part of its MQTT topics.
	Topic string `yaml:"topic"`
	// Channel is the relay's number as its firmware counts. If zero, it is the first.
	Channel int `yaml:"channel"`
	// Entity is the name of ESPHome's number: "unlock" if empty.
	Entity string `yaml:"entity"`
	// User is "admin" if empty.
	User     string      `yaml:"user"`
	Password secret.Text `yaml:"password"`
}

// IsZero reports whether no relay was given.
func (s Settings) IsZero() bool {
	return s.Kind == "" && s.URL.IsZero() && s.Topic == "" && s.Channel == 0 && s.Entity == "" && s.User == "" && s.Password.IsZero()
}

// UsesMQTT reports whether the relay needs a broker.
func (s Settings) UsesMQTT() bool { return s.Topic != "" }

const maxTopicBytes = 200

var (
	topicText  = regexp.MustCompile(`^[^\pC\pZ+#$/]+(/[^\pC\pZ+#$/]+)*$`)
	entityText = regexp.MustCompile(`^[a-z0-9_]{0,32}$`)
)

// Validate finds a bad setting, without calling the relay.
func (s Settings) Validate() (key string, err error) {
	switch {
	case dialects[s.Kind] == nil:
		return "kind", errors.New("say which kind of relay it is: shelly, shelly-gen1, esphome or tasmota")
	case s.URL.IsZero() == (s.Topic == ""):
		return "url", errors.New("give either the relay's url, such as http://192.168.1.50, or its MQTT topic")
	case s.Channel < 0 || s.Channel > 32:
		return "channel", fmt.Errorf("%d is not between 0 and 32", s.Channel)
	case s.Kind == ESPHome && s.Channel != 0:
		return "channel", errors.New("ESPHome has no channels; name its number with entity")
	case s.Kind != ESPHome && s.Entity != "":
		return "entity", errors.New("only ESPHome has entities; choose the relay with channel")
	case !entityText.MatchString(s.Entity):
		return "entity", errors.New("name the number with up to 32 of a-z, 0-9 and _, here and in ESPHome")
	case !s.UsesMQTT():
		_, err := s.address()
		return "url", err
	case s.Kind == ShellyGen1:
		return "topic", errors.New("a first-generation Shelly takes no timer over MQTT, and could stay unlocked; give its url")
	case len(s.Topic) > maxTopicBytes || !topicText.MatchString(s.Topic):
		return "topic", errors.New("give the device's own topic or prefix, such as front-door, without spaces, + or #")
	case s.Kind == Tasmota && s.Topic == "tasmotas":
		return "topic", errors.New("every Tasmota obeys this group topic; give the device's own")
	case s.User != "" || !s.Password.IsZero():
		return "password", errors.New("user and password are for a url; the broker's go under mqtt")
	}
	return "", nil
}

func (s Settings) address() (*url.URL, error) {
	text := strings.TrimSpace(s.URL.Reveal())
	if !s.URL.IsURL() {
		text = "http://" + text
	}
	if strings.Contains(text, "@") {
		return nil, errors.New("take the login out of the url, and give it as user and password")
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || len(address.Path) > 1 || address.RawQuery != "" {
		return nil, errors.New("give the relay's address alone, such as http://192.168.1.50")
	}
	return &url.URL{Scheme: address.Scheme, Host: address.Host}, nil
}

// Switch names what valid settings would switch, however they spell it.
func (s Settings) Switch() string {
	device := s.Topic
	if address, err := s.address(); err == nil {
		device = strings.TrimSuffix(strings.ToLower(address.Host), ":80")
	}
	if s.Kind == ESPHome {
		return s.entity() + " of " + device
	}
	return fmt.Sprintf("%d of %s", s.channel(), device)
}

// channel is never Tasmota's 0, which would switch all its relays.
func (s Settings) channel() int {
	if s.Kind == Tasmota {
		return max(s.Channel, 1)
	}
	return s.Channel
}

func (s Settings) entity() string { return cmp.Or(s.Entity, "unlock") }

func (s Settings) user() string { return cmp.Or(s.User, "admin") }
