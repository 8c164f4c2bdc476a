//go:build thorough

package install

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit/mqtttest"
)

// minimalRoot is the least of a Debian release, to be left as it is.
func minimalRoot(t *testing.T, release string) string {
	root := inRepository(".cache", "roots", release)
	host(t).run("e2e/install/make-root %q %s amd64 sudo", root, suites[release])
	return root
}

// cleanRoot is a new system with an admin. systemd does not run in it.
func cleanRoot(t *testing.T, release string, mounts ...string) machine {
	root := filepath.Join(t.TempDir(), "root")
	host(t).run("cp -a %q %q", minimalRoot(t, release), root)
	m := machine{t, func(script string) *exec.Cmd {
		return exec.Command(inRepository("e2e/install/enter-root"), append([]string{root, script}, mounts...)...)
	}}
	m.run("echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick; echo 127.0.0.1 $(hostname) >>/etc/hosts; apt-get update" + withAdmin)
	return m
}

// start runs a script until the test ends.
func (m machine) start(script string) {
	c := m.command(script)
	c.Stdout, c.Stderr = m.Output(), m.Output()
	require.NoError(m, c.Start())
	m.Cleanup(func() {
		require.NoError(m, c.Process.Kill())
		_ = c.Wait()
	})
}

// mainJob enrols Ada, and sees her named over MQTT from another clip.
func (m machine) mainJob() {
	m.refuses("put sudo before", "%s", asAdmin("lintel people list"))
	m.run("%s", asAdmin("sudo LINTEL_MIRROR=/kit/offline lintel setup --no-tuning && sudo lintel enroll Ada ~/ada.jpg"))
	m.Run("serving", func(t *testing.T) {
		m, broker := machine{t, m.command}, mqtttest.StartMosquitto(t, mqtttest.Config{})
		subscriber := broker.Subscribe("lintel/#")
		m.start(asAdmin("sudo lintel serve --listen 127.0.0.1:0 --camera /kit/door.mkv --mqtt " + broker.URL()))
		require.Equal(t, "Ada", m.awaitEvent(subscriber, event.Match).Person.Name)
	})
	require.Empty(m, m.run(strays))
}

func TestCleanDebianRunsThePackage(t *testing.T) {
	for release := range suites {
		t.Run(release, func(t *testing.T) {
			deb := "lintel-" + release + "-amd64.deb"
			m := cleanRoot(t, release, kit(t, "bin/deb/"+deb)+"=/kit")
			install := "apt-get install --yes --reinstall --no-install-recommends /kit/" + deb
			require.Contains(t, m.run("%s", install), "Lintel is installed")
			require.Empty(t, m.run("find /var/cache/lintel -type f"), "the package holds no weights")
			m.mainJob()

			m.run("echo 'device: mine' >>/etc/lintel/lintel.yaml; %s; grep mine /etc/lintel/lintel.yaml", install)
			m.run("apt-get remove --yes lintel; test ! -e /usr/lib/lintel; %s; grep mine /etc/lintel/lintel.yaml", install)
			m.run("apt-get purge --yes lintel; test ! -e /etc/lintel; test ! -e /var/cache/lintel; %s", install)
			require.Contains(t, m.run("lintel people list"), "Ada")

			m.run("rm -r /var/lib/lintel /var/cache/lintel; lintel people list; test -s /var/lib/lintel/data/people.db; test ! -e /root/.local")
			require.Empty(t, m.run(strays))
		})
	}
}

func TestCleanDebianInstallsFromAClone(t *testing.T) {
	h, cache := host(t), inRepository(".cache", "roots", "go-build")
	h.run("install -d -o 1000 %q; go mod download", cache)
	m := cleanRoot(t, "debian12", kit(t)+"=/kit", h.run("git rev-parse --absolute-git-dir")+"=/lintel.git",
		h.run("go env GOROOT")+"=/usr/local/go", h.run("go env GOMODCACHE")+"=/go/modules", cache+"=/go/cache")
	m.run("apt-get install --yes --no-install-recommends git make; git config --system safe.directory /lintel.git")
	const inClone = "cd lintel; export PATH=$PATH:/usr/local/go/bin GOMODCACHE=/go/modules GOCACHE=/go/cache GOPROXY=off LINTEL_MIRROR=/kit/offline; "

	require.Contains(t, m.run("%s", asAdmin("git clone /lintel.git lintel; "+inClone+"make install")), "Lintel is installed")
	require.Empty(t, m.run("find /home/pi ! -user pi; find /usr/local/bin /usr/local/lib/lintel ! -user root"))
	m.run("test -e /etc/systemd/system/multi-user.target.wants/lintel.service; mv /home/pi/lintel /home/pi/away")
	m.mainJob()

	m.run("%s", asAdmin("mv away lintel; "+inClone+"make uninstall"))
	require.Empty(t, m.run("find /usr/local /etc/systemd -xdev -path /usr/local/go -prune -o -iname '*lintel*' -print"))
	m.run("test -s /var/lib/lintel/data/people.db")
}
