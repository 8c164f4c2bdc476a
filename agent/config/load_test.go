package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheEnvironmentsBrokerIsNotToldTheFilesPassword(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lintel.yaml")
	require.NoError(t, os.WriteFile(file, []byte("mqtt: {url: 'mqtt://one', user: ada, password: hers}"), 0o600))
	t.Setenv("LINTEL_MQTT_URL", "mqtt://other:1884")
	c, err := Load(file)
	require.NoError(t, err)
	require.Equal(t, "mqtt://other:1884", c.MQTT.URL.Reveal())
	require.Empty(t, c.MQTT.User)
	require.True(t, c.MQTT.Password.IsZero())

	t.Setenv("LINTEL_MQTT_URL", "gopher://other")
	_, err = Load(file)
	require.ErrorContains(t, err, "LINTEL_MQTT_URL")
}

func TestThePackagesFileOpensTheConsoleToTheNetwork(t *testing.T) {
	c, err := Load("../../systemd/lintel.yaml")
	require.NoError(t, err)
	require.Equal(t, ":8470", c.Listen)
	require.False(t, c.Console.PlainHTTP)
}
