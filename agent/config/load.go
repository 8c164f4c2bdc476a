package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/inference/match"
	"lintel/inference/models"
	"lintel/secret"
	"lintel/systemd"
)

const maxFileSize = 1 << 20

// Load reads file over the defaults, and the environment over both. With no
// file named it reads the usual one, if there is one.
func Load(file string) (Config, error) {
	c := Default()
	if file = File(file); file != "" {
		if err := c.read(file); err != nil {
			return Config{}, err
		}
	}
	c.DataDir = cmp.Or(Path(os.Getenv("LINTEL_DATA_DIR")), c.DataDir)
	c.CacheDir = cmp.Or(Path(os.Getenv("LINTEL_CACHE_DIR")), c.CacheDir)
	c.Mirror = cmp.Or(os.Getenv("LINTEL_MIRROR"), c.Mirror)
	if url := os.Getenv("LINTEL_MQTT_URL"); url != "" {
		// Another broker is not to be told the file's password.
		c.MQTT.URL, c.MQTT.User, c.MQTT.Password = secret.New(url), os.Getenv("LINTEL_MQTT_USER"), secret.New(os.Getenv("LINTEL_MQTT_PASSWORD"))
		if err := c.Check(); err != nil {
			return Config{}, fmt.Errorf("LINTEL_MQTT_URL: %w", err)
		}
	}
	if c.DataDir == "" || c.CacheDir == "" {
		return Config{}, errors.New("there is no home folder to keep data in; set LINTEL_DATA_DIR and LINTEL_CACHE_DIR")
	}
	return c, nil
}

// File is the one that Load reads, given the one named. It is empty if there is none.
func File(named string) string { return cmp.Or(named, os.Getenv("LINTEL_CONFIG"), usualFile()) }

// Default is the configuration of an empty file.
func Default() Config {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	if mqtt.ValidateDevice(host) != nil {
		host = "lintel"
	}
	var data, cache Path
	if systemd.ServiceIsOurs() {
		data, cache = systemd.DataDir, systemd.CacheDir
	}
	return Config{
		Device:      host,
		DataDir:     folder("STATE_DIRECTORY", "XDG_DATA_HOME", data, ".local/share"),
		CacheDir:    folder("CACHE_DIRECTORY", "XDG_CACHE_HOME", cache, ".cache"),
		LogLevel:    "info",
		Recognition: Recognition{Security: match.Standard, Detector: models.FaceBoxes, Embedder: string(models.MBF), MinFace: 48},
		Broker:      Broker{Listen: broker.DefaultListen},
	}
}

// folder is the one that a variable gives, or else the system service's, or else one under home.
func folder(fromUnit, xdg string, service Path, underHome string) Path {
	if dir := os.Getenv(fromUnit); dir != "" {
		return Path(dir)
	}
	if dir := os.Getenv(xdg); dir != "" {
		return Path(filepath.Join(dir, "lintel"))
	}
	if service != "" {
		return service
	}
	if home, err := os.UserHomeDir(); err == nil {
		return Path(filepath.Join(home, underHome, "lintel"))
	}
	return ""
}

func usualFile() string {
	for _, dir := range []Path{folder("CONFIGURATION_DIRECTORY", "XDG_CONFIG_HOME", "", ".config"), systemd.ConfigDir} {
		file := filepath.Join(string(dir), "lintel.yaml")
		// A file that is there but may not be read must not quietly give the defaults.
		if _, err := os.Stat(file); dir != "" && !errors.Is(err, fs.ErrNotExist) {
			return file
		}
	}
	return ""
}

func (c *Config) read(file string) error {
	f, err := os.Open(file)
	if errors.Is(err, fs.ErrPermission) && filepath.Dir(file) == systemd.ConfigDir && !systemd.ServiceIsOurs() {
		return fmt.Errorf("%w; put sudo before the command to reach the system service, or make ~/.config/lintel/lintel.yaml for a Lintel of your own", err)
	} else if err != nil {
		return fmt.Errorf("reading the configuration: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return fmt.Errorf("reading the configuration: %w", err)
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s is larger than the 1 MiB that a configuration may be", file)
	}
	return decoder{file}.decode(text, c)
}
