//go:build thorough

// Package install tests Lintel as it is installed: from the packages, from a
// clone, in a container, and on emulated Arm machines.
package install

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
	"lintel/testkit/mqtttest"
)

var suites = map[string]string{"debian12": "bookworm", "debian13": "trixie"}

func inRepository(path ...string) string {
	return filepath.Join(append([]string{testkit.Root()}, path...)...)
}

// machine is somewhere that runs shell scripts.
type machine struct {
	*testing.T
	command func(script string) *exec.Cmd
}

// host is this machine, in the top folder of the repository.
func host(t *testing.T) machine {
	return machine{t, func(script string) *exec.Cmd {
		c := exec.Command("sh", "-c", script)
		c.Dir = testkit.Root()
		return c
	}}
}

func (m machine) try(script string, args ...any) (output string, err error) {
	said, err := m.command("set -e\n" + fmt.Sprintf(script, args...)).CombinedOutput()
	return strings.TrimSpace(string(said)), err
}

// run returns all that a script says, which must succeed.
func (m machine) run(script string, args ...any) string {
	m.Helper()
	output, err := m.try(script, args...)
	require.NoError(m, err, "%s\n%s", fmt.Sprintf(script, args...), output)
	return output
}

// refuses runs a script that must fail, and say why.
func (m machine) refuses(why, script string, args ...any) {
	m.Helper()
	output, err := m.try(script, args...)
	require.Error(m, err, output)
	require.Contains(m, output, why)
}

// patience is enough for an emulated board on a busy machine.
const patience = 15 * time.Minute

func (m machine) await(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Second) {
		require.True(m, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func (m machine) awaitSuccess(script string) (output string) {
	m.Helper()
	m.await(script, func() bool {
		var err error
		output, err = m.try("%s", script)
		return err == nil
	})
	return output
}

// awaitEvent waits for one that was published on its own topic, and so in time.
func (m machine) awaitEvent(subscriber *mqtttest.Subscriber, kind event.Type) (e event.Event) {
	m.Helper()
	m.await("there is an event of the type "+string(kind), func() bool {
		for _, message := range subscriber.Messages() {
			if strings.HasSuffix(message.Topic, "/"+string(kind)) {
				require.NoError(m, json.Unmarshal([]byte(message.Payload), &e))
				return true
			}
		}
		return false
	})
	return e
}

// openFolder is a temporary folder that every user may enter.
func openFolder(t *testing.T) string {
	folder := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(folder), 0o755))
	return folder
}

// onHost runs bin/lintel with a data folder of its own, and the tests' cache.
func onHost(t *testing.T, data string) string {
	return fmt.Sprintf("LINTEL_CONFIG=/dev/null LINTEL_DATA_DIR=%q LINTEL_CACHE_DIR=%q LINTEL_MIRROR=%q bin/lintel", data, testkit.CacheDir(), testkit.Shared(t, "mirror"))
}

// kit is what an installer brings: offline/ with the weights, a photo of Ada, another clip of her, and the files named.
func kit(t *testing.T, files ...string) string {
	folder, offline := openFolder(t), inRepository(".cache", "offline")
	host(t).run("%s setup --offline %q", onHost(t, t.TempDir()), offline)
	host(t).run(`cp -R %q %s %[3]q; cp %[4]q %[3]q/ada.jpg; cp %[5]q %[3]q/door.mkv; chmod -R a+rX %[3]q`,
		offline, strings.Join(files, " "), folder, testkit.Shared(t, "datasets/clip_people/B/milk.jpg"), testkit.Clip(t, "please"))
	return folder
}

// withAdmin adds pi, whose home and photo are closed to others, as on Raspberry Pi OS. The kit is at /kit.
const withAdmin = `
useradd --create-home pi
echo 'pi ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pi
chmod 700 /home/pi
install -m 600 -o pi /kit/ada.jpg /home/pi`

// asAdmin is a script that runs a command as pi would type it.
func asAdmin(command string) string {
	return "su --login pi --command '" + strings.ReplaceAll(command, "'", `'\''`) + "'"
}

// strays lists what in the service's folders is not its user's.
const strays = "find /var/lib/lintel/data /var/cache/lintel ! -user lintel"
