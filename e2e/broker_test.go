package e2e

import (
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASecondLintelUsesTheEmbeddedBrokerUntilItIsRemoved(t *testing.T) {
	hall, gate := newSite(t), newSite(t)
	hall.lay("lintel.yaml", "device: hall\nlisten: '127.0.0.1:0'\nbroker: {listen: ':0'}")
	hall.serve()
	login := run[struct{ URL, Host, Port, User, Password string }](hall, "broker")[0]
	address, err := url.Parse(login.URL)
	require.NoError(t, err)
	require.Equal(t, "mqtts", address.Scheme)

	settings := strings.Replace(hall.try("broker", "add", "the-gate").stdout, login.Host, "127.0.0.1", 1)
	gate.lay("lintel.yaml", settings+"listen: '127.0.0.1:0'")
	gate.serve()
	gate.eventually("it is connected", func() bool { return gate.status().Connected })
	require.Empty(t, gate.status().Faults)

	gate.lay("hall.pem", hall.try("broker", "certificate").stdout)
	retained := func(topic string) string {
		out, err := exec.Command("mosquitto_sub", "-h", "127.0.0.1", "-p", login.Port, "--cafile", gate.path("hall.pem"),
			"-u", login.User, "-P", login.Password, "-t", topic, "-C", "2", "-W", "30", "-v").CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	require.Contains(t, retained("lintel/+/status"), "lintel/the-gate/status online")
	require.Contains(t, retained("homeassistant/device/#"), "the-gate")

	run[object](hall, "people", "add", "Ada")
	run[object](hall, "fleet", "init")
	run[object](gate, "fleet", "join", run[struct{ Code string }](hall, "fleet", "invite")[0].Code)
	gate.eventually("it knows the site's people", func() bool { return strings.Contains(gate.try("people", "list").stdout, "Ada") })

	require.Equal(t, "the-gate\n", hall.try("broker", "list").stdout)
	run[struct{}](hall, "broker", "remove", "the-gate")
	gate.eventually("it is refused", func() bool { return strings.Contains(fmt.Sprint(gate.status().Faults), "refused the sign-in") })
	require.Contains(t, retained("lintel/+/status"), "lintel/the-gate/status offline")
	require.Contains(t, hall.try("changes").stdout, "broker.remove  the-gate")
}
