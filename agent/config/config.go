// Package config reads Lintel's YAML file. Everything in it has a default.
package config

import (
	"cmp"
	"log/slog"
	"net"
	"slices"

	"lintel/agent/clock"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/agent/watch"
	"lintel/capture"
	"lintel/face"
	"lintel/inference/delegate"
	"lintel/inference/match"
	"lintel/inference/models"
	"lintel/secret"
)

// UsualListen is where the console listens if Config.Listen is empty.
const UsualListen = "127.0.0.1:8470"

// Config is all the settings.
type Config struct {
	Device      string      `yaml:"device"`
	DataDir     Path        `yaml:"data_dir"`
	CacheDir    Path        `yaml:"cache_dir"`
	Mirror      string      `yaml:"mirror"`
	LogLevel    string      `yaml:"log_level" oneof:"debug info warn error"`
	Listen      string      `yaml:"listen"`
	Threads     int         `yaml:"threads"`
	TimeZone    clock.Zone  `yaml:"time_zone"`
	Recognition Recognition `yaml:"recognition"`
	Cameras     []Camera    `yaml:"cameras"`
	Doors       []Door      `yaml:"doors"`
	MQTT        MQTT        `yaml:"mqtt"`
	Broker      Broker      `yaml:"broker"`
	Console     Console     `yaml:"console"`

	HomeAssistant HomeAssistant `yaml:"home_assistant"`
	Privacy       Privacy       `yaml:"privacy"`
	Update        Update        `yaml:"update"`

	Delegate        string   `yaml:"delegate"`
	DelegateOptions []string `yaml:"delegate_options"`
	DelegateModels  Path     `yaml:"delegate_models"`
}

// Path is a file or folder. In a configuration file it is relative to that file.
type Path string

// Recognition says how faces are recognised.
type Recognition struct {
	Security  match.Level `yaml:"security" oneof:"relaxed standard strict"`
	Detector  models.ID   `yaml:"detector" oneof:"faceboxes yunet"`
	Embedder  string      `yaml:"embedder"`
	Precision models.Form `yaml:"precision" oneof:"auto int8 float dynamic"`
	MinFace   int         `yaml:"min_face"`
}

// Camera is one source of frames.
type Camera struct {
	Name        string      `yaml:"name"`
	URL         secret.Text `yaml:"url"`
	User        string      `yaml:"user"`
	Password    secret.Text `yaml:"password"`
	Fingerprint string      `yaml:"fingerprint"`
	Rotate      int         `yaml:"rotate"`
	Mirror      bool        `yaml:"mirror"`
	// MinFace is zero to follow recognition.min_face.
	MinFace    int       `yaml:"min_face"`
	Zone       face.Zone `yaml:"zone"`
	NightMatch bool      `yaml:"night_match"`
	Given
}

// MQTT is the broker that events go to. Without a URL, the embedded one runs.
type MQTT struct {
	URL         secret.Text `yaml:"url"`
	User        string      `yaml:"user"`
	Password    secret.Text `yaml:"password"`
	CA          Path        `yaml:"ca"`
	Cert        Path        `yaml:"cert"`
	Key         Path        `yaml:"key"`
	Fingerprint string      `yaml:"fingerprint"`
}

// Broker is the embedded broker.
type Broker struct {
	Listen string `yaml:"listen"`
	Plain  bool   `yaml:"plain"`
}

// Console is the web server at Config.Listen.
type Console struct {
	// URL is the address in people's browsers, if that is not the one listened on.
	URL string `yaml:"url"`
	// Hosts are more names by which it may be reached.
	Hosts         []string `yaml:"hosts"`
	Cert          Path     `yaml:"cert"`
	Key           Path     `yaml:"key"`
	PlainHTTP     bool     `yaml:"plain_http"`
	WebRTCListen  string   `yaml:"webrtc_listen"`
	StrangerCrops bool     `yaml:"stranger_crops"`
	Given
}

// Given lists the keys of a section that the file sets, and the console so cannot.
type Given []string

// Sets reports whether the file sets the key.
func (g Given) Sets(key string) bool { return slices.Contains(g, key) }

func (g *Given) note(key string) { *g = append(*g, key) }

// Source is the camera as package capture takes it.
func (c Camera) Source() capture.Source {
	return capture.Source{URL: c.URL, User: c.User, Password: c.Password, Fingerprint: c.Fingerprint, Turn: capture.Turn{Rotate: c.Rotate, Mirror: c.Mirror}}
}

// UsualWebRTC is where the preview listens if Console.WebRTCListen is empty: on
// the console's host, and on any port if the console takes any.
func (c Config) UsualWebRTC() string {
	host, port, _ := net.SplitHostPort(cmp.Or(c.Listen, UsualListen))
	if port != "0" {
		port = "8471"
	}
	return net.JoinHostPort(host, port)
}

// Watching is what a watcher needs to know of a camera.
func (c Config) Watching(camera Camera) watch.Settings {
	return watch.Settings{
		Device: c.Device, Camera: camera.Name,
		MinFace: float32(cmp.Or(camera.MinFace, c.Recognition.MinFace)), Zone: camera.Zone, NightMatch: camera.NightMatch,
	}
}

// Options are the settings as package mqtt takes them.
func (m MQTT) Options(device string) mqtt.Options {
	return mqtt.Options{Device: device, URL: m.URL, User: m.User, Password: m.Password, CA: string(m.CA), Cert: string(m.Cert), Key: string(m.Key), Fingerprint: m.Fingerprint}
}

// Level is the least severe level that is logged.
func (c Config) Level() slog.Level {
	return map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError}[c.LogLevel]
}

// EmbeddedBroker is the settings as package broker takes them.
func (c Config) EmbeddedBroker() broker.Options {
	return broker.Options{Listen: c.Broker.Listen, Plain: c.Broker.Plain, Device: c.Device, DataDir: string(c.DataDir)}
}

// DelegateSpec is the settings as package delegate takes them.
func (c Config) DelegateSpec() delegate.Spec {
	return delegate.Spec{Name: c.Delegate, Options: c.DelegateOptions, Models: string(c.DelegateModels)}
}
