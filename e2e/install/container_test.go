//go:build thorough

package install

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit/mqtttest"
)

const supervisorToken = "token-of-the-test"

// mockSupervisor answers /services/mqtt as Home Assistant's does. At first it has no broker, as at boot.
func mockSupervisor(t *testing.T, broker *mqtttest.Mosquitto) string {
	host, port, _ := net.SplitHostPort(broker.Addr)
	type service struct {
		Host     string `json:"host"`
		Port     int    `json:"port"`
		SSL      bool   `json:"ssl"`
		Username string `json:"username"`
		Password string `json:"password"`
	}
	number, _ := strconv.Atoi(port)
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/services/mqtt" || r.Header.Get("Authorization") != "Bearer "+supervisorToken:
			w.WriteHeader(http.StatusUnauthorized)
		case !asked.Swap(true):
			http.Error(w, `{"result": "error", "message": "Service not enabled"}`, http.StatusBadRequest)
		default:
			assert.NoError(t, json.NewEncoder(w).Encode(struct {
				Result string  `json:"result"`
				Data   service `json:"data"`
			}{"ok", service{host, number, false, broker.User, broker.Password}}))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// images is a store of buildah's that holds a local Debian root, as no registry is needed for that.
type images struct {
	machine
	buildah string
}

func newImages(t *testing.T) images {
	i := images{host(t), fmt.Sprintf("BUILDAH_ISOLATION=chroot buildah --root %q --runroot %q --storage-driver vfs", t.TempDir(), t.TempDir())}
	i.run("base=$(%s from scratch); %[1]s add $base %q /; %[1]s config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin $base; %[1]s commit --rm $base localhost/debian",
		i.buildah, minimalRoot(t, "debian13"))
	return i
}

// start builds an image, and returns a container of it and what the image would run.
func (i images) start(file, context, options string) (container machine, entrypoint string) {
	i.run("%s build --pull-never --build-arg BASE=localhost/debian --file %s --tag built %s", i.buildah, file, context)
	name := i.run("%s from --pull-never built", i.buildah)
	entrypoint = i.run(`%s inspect --type image --format '{{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}{{range .OCIv1.Config.Cmd}}{{.}} {{end}}' built`, i.buildah)
	return machine{i.T, func(script string) *exec.Cmd {
		// In a PID namespace of its own, nothing outlives the command.
		return exec.Command("unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", fmt.Sprintf(`%s run %s %s sh -c "$0"`, i.buildah, options, name), script)
	}}, entrypoint
}

func TestContainerNamesAda(t *testing.T) {
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{})
	subscriber := broker.Subscribe("lintel/lintel/#")
	c, entrypoint := newImages(t).start("systemd/container/Containerfile", "bin/deb", "--env LINTEL_MIRROR=/kit/offline --volume "+kit(t)+":/kit")
	require.Equal(t, "lintel", c.run("id --user --name"))
	require.Empty(t, c.run("find /var/lib/lintel/data /var/cache/lintel /var/lib/lintel/master* -type f 2>/dev/null || true"), "an image holds no key and no weights")

	c.run("lintel enroll Ada /kit/ada.jpg")
	c.start(entrypoint + " --listen 127.0.0.1:0 --camera /kit/door.mkv --mqtt " + broker.URL())
	require.Equal(t, "Ada", c.awaitEvent(subscriber, event.Match).Person.Name)
}

func TestContainerAsAnAddOnTakesTheSupervisorsBroker(t *testing.T) {
	const password = `a "hard" $one \ to quote`
	broker := mqtttest.StartMosquitto(t, mqtttest.Config{User: "addons", Password: password})
	subscriber := broker.Subscribe("lintel/lintel/#")
	data, config := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(data, "options.json"), []byte(`{"supervisor_broker": true}`), 0o600))
	c, entrypoint := newImages(t).start("bin/addon/lintel/Dockerfile", "bin/addon/lintel", fmt.Sprintf(
		"--env LINTEL_MIRROR=/kit/offline --env SUPERVISOR_TOKEN=%s --env SUPERVISOR_API=%s --volume %s:/kit --volume %s:/data --volume %s:/config",
		supervisorToken, mockSupervisor(t, broker), kit(t), data, config))
	log := func() string { return c.run("cat /data/log 2>/dev/null || true") }

	t.Run("first start", func(t *testing.T) {
		c := machine{t, c.command}
		c.start(entrypoint + " >/data/log 2>&1")
		c.await("the log has the sign-in link", func() bool { return strings.Contains(log(), ":8470/#/welcome/") })
		require.Contains(t, log(), "no MQTT broker yet")
	})
	c.run("lintel enroll Ada /kit/ada.jpg; echo 'cameras: [{url: /kit/door.mkv}]' >>/config/lintel.yaml")
	c.start(entrypoint + " >>/data/log 2>&1")
	require.Equal(t, "Ada", c.awaitEvent(subscriber, event.Match).Person.Name)
	require.NotContains(t, log(), password)
	require.NotContains(t, log(), supervisorToken)
}
