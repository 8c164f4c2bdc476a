//go:build thorough

package install

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/testkit"
)

// board is an emulated arm64 machine that has booted Debian. The kit is at /kit.
type board struct {
	machine
	// folder is boot-board's.
	folder, kit, deb, consolePort string
}

func freePort(t *testing.T) string {
	_, port, _ := strings.Cut(testkit.FreeAddress(t), ":")
	return port
}

// boardPackages are installed before the boot, as that is much quicker.
func boardPackages(t *testing.T, deb string) string {
	packages := []string{"dbus", "linux-image-arm64", "mosquitto", "mosquitto-clients", "openssh-server", "sudo", "systemd-sysv", "udev"}
	for dependency := range strings.SplitSeq(host(t).run("dpkg-deb --field %q Depends", deb), ", ") {
		if !strings.Contains(dependency, "systemd") {
			packages = append(packages, strings.Fields(dependency)[0])
		}
	}
	slices.Sort(packages)
	return strings.Join(packages, " ")
}

func bootBoard(t *testing.T) board {
	release := cmp.Or(os.Getenv("BOARD"), "debian12")
	deb, root := "lintel-"+release+"-arm64.deb", inRepository(".cache", "roots", "board-"+release)
	h := host(t)
	h.run("e2e/install/make-root %q %s arm64 %s", root, suites[release], boardPackages(t, "bin/deb/"+deb))

	b := board{folder: t.TempDir(), kit: kit(t, "bin/deb/"+deb), deb: "/kit/" + deb, consolePort: freePort(t)}
	makeBundles(h, release, b.kit)
	h.start(fmt.Sprintf("exec e2e/install/boot-board %q %q %q %s %s", root, b.kit, b.folder, freePort(t), b.consolePort))
	b.machine = machine{t, func(script string) *exec.Cmd {
		return exec.Command("ssh", "-F", filepath.Join(b.folder, "ssh"), "board", script)
	}}
	b.awaitSuccess("true")
	b.run("mkdir /kit; echo kit /kit 9p trans=virtio,ro,msize=512000,cache=loose >>/etc/fstab; systemctl daemon-reload; mount /kit" + withAdmin)
	// The broker is the board's own, as one here would find the board's clock too slow for its keep-alive.
	b.run("systemd-run --property=StandardOutput=file:/run/heard mosquitto_sub --verbose --topic 'lintel/#'")
	return b
}

func TestBoard(t *testing.T) {
	b := bootBoard(t)
	for _, step := range []struct {
		name string
		do   func(board)
	}{
		{"installs without the weights", board.installOffline},
		{"installs beside a broker", board.installBesideBroker},
		{"ends with the sign-in link", board.installWithLink},
		{"names Ada over MQTT", board.match},
		{"goes back from a bad update", board.updateGoesBack},
		{"goes back when the updater is killed", board.updaterIsKilled},
		{"is confined", board.confinement},
		{"drives a line", board.driveLine},
		{"reloads", board.reload},
		{"restarts when frozen", board.freeze},
		{"keeps a good update", board.updateIsKept},
		{"takes its key as a credential", board.credential},
		{"keeps its data when removed", board.remove},
	} {
		passed := t.Run(step.name, func(t *testing.T) {
			b.T = t
			step.do(b)
		})
		if b.T = t; !passed {
			t.Fatal(b.run("journalctl --no-pager --lines=80"))
		}
	}
}

func (b board) install(mirror string) string {
	said := b.run("LINTEL_MIRROR=%s apt-get install --quiet --yes --no-install-recommends --reinstall %s", mirror, b.deb)
	b.Log(said)
	return said
}

func (b board) property(name string) string {
	return b.run("systemctl show lintel --value --property=%s", name)
}

func (b board) installOffline() {
	require.Contains(b, b.install("/nowhere"), "sudo LINTEL_MIRROR=FOLDER lintel setup")
	b.run("systemctl is-enabled lintel; systemctl stop lintel; apt-get remove --yes lintel")
	// Timing the networks means nothing here.
	b.run("echo 'delegate: cpu' >>/etc/lintel/lintel.yaml")
}

// The board's own mosquitto has the embedded broker's port.
func (b board) installBesideBroker() {
	said := b.install("/kit/offline")
	require.Contains(b, said, "does not start")
	require.Contains(b, said, "if that is your MQTT broker")
	b.run("echo 'mqtt: {url: mqtt://127.0.0.1}' >>/etc/lintel/lintel.yaml")
	b.awaitSuccess("systemctl is-active lintel")
}

func (b board) installWithLink() {
	said := b.install("/nowhere")
	require.Regexp(b, `https://10\.0\.2\.15:8470/#/welcome/\S+`, said)

	// The certificate is held against the fingerprint that was printed.
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	page, err := client.Get("https://127.0.0.1:" + b.consolePort)
	require.NoError(b, err)
	defer page.Body.Close()
	require.Equal(b, http.StatusOK, page.StatusCode)
	require.Contains(b, strings.ReplaceAll(said, ":", ""), fmt.Sprintf("%X", sha256.Sum256(page.TLS.PeerCertificates[0].Raw)))
}

func (b board) configure(yaml string) {
	b.run("cat >>/etc/lintel/lintel.yaml <<'END'\n%s\nEND\nsystemctl reload lintel", yaml)
}

func (b board) match() {
	b.run("%s", asAdmin("sudo lintel enroll Ada ~/ada.jpg"))
	b.configure("cameras: [{name: front, url: /kit/door.mkv}]")
	var match event.Event
	require.NoError(b, json.Unmarshal([]byte(b.awaitSuccess("grep --max-count=1 -oP '^lintel/board/match \\K.*' /run/heard")), &match))
	require.Equal(b, "Ada", match.Person.Name)
	require.Contains(b, b.run("systemctl status lintel"), "/usr/bin/lintel-capture")
	b.Logf("score %v; the service's memory is %s bytes, of %s", match.Score, b.property("MemoryCurrent"), b.property("MemoryMax"))
	// An emulated board has no time for a camera and the other steps too.
	b.run("sed -i /^cameras/d /etc/lintel/lintel.yaml; systemctl reload lintel")
}

func (b board) confinement() {
	b.Log(b.run("systemd-analyze security --threshold=25 lintel >/tmp/score; tail -1 /tmp/score"))
	require.Regexp(b, `(?s)CapEff:\s+0+\n.*NoNewPrivs:\s+1\n.*Seccomp:\s+2\n`, b.run("cat /proc/%s/status", b.property("MainPID")))
	require.ElementsMatch(b, strings.Fields("lintel video render gpio dialout"), strings.Fields(b.run("id --groups --name lintel")))
	require.Empty(b, b.run(strays))
}

var levelOfLock = regexp.MustCompile(`setting output 5 to (\d)`)

// lockLevels is what qemu's chip has seen on the lock's line, in order.
func (b board) lockLevels() (levels string) {
	trace, err := os.ReadFile(filepath.Join(b.folder, "gpio"))
	require.NoError(b, err)
	for _, change := range levelOfLock.FindAllSubmatch(trace, -1) {
		levels += string(change[1])
	}
	return levels
}

func (b board) awaitLevels(since, want string) {
	b.await("the line goes "+want, func() bool { return len(b.lockLevels()) >= len(since+want) })
	require.Equal(b, since+want, b.lockLevels())
}

func (b board) driveLine() {
	b.configure("doors: [{name: front, asks: any, remote_unlock: true, unlock_seconds: 10, lock: {chip: 9030000.pl061, line: '5', active: high}}]")
	b.awaitSuccess("lintel door list | grep front")
	before := b.lockLevels()
	require.NotContains(b, before, "1", "the lock opened as the service started")
	b.run("%s", asAdmin("sudo lintel door unlock front"))
	b.awaitLevels(before, "10")
}

func (b board) reload() {
	daemon := b.property("MainPID")
	b.refuses("failed", "echo 'no_such_key: 1' >>/etc/lintel/lintel.yaml; systemctl reload lintel")
	b.run("sed -i '/no_such_key/d; s/name: front/name: back/' /etc/lintel/lintel.yaml; systemctl reload lintel")
	b.awaitSuccess("lintel door list | grep back")
	require.Equal(b, daemon, b.property("MainPID"))
}

// The daemon freezes with the door unlocked, so the unit must also lock it again.
func (b board) freeze() {
	levels, frozen := b.lockLevels(), b.property("MainPID")
	b.run("lintel door unlock back; kill -STOP %s", frozen)
	b.awaitSuccess("test $(systemctl show lintel --value --property=NRestarts) = 1; systemctl is-active lintel")
	require.NotEqual(b, frozen, b.property("MainPID"))
	b.run("journalctl --unit=lintel --grep='Watchdog timeout'; journalctl --unit=lintel --grep='1 pin put back'")
	b.awaitLevels(levels, "10")
	b.awaitSuccess("grep lintel/board/status /run/heard | tail -2 | xargs | grep 'offline .* online'")
}

func (b board) credential() {
	knowsAda := func() {
		require.Contains(b, b.run("systemctl stop lintel; %s", asAdmin("sudo lintel people list")), "Ada")
		require.Contains(b, b.run("systemctl start lintel; lintel people list"), "Ada")
	}
	b.run("test ! -e /var/lib/lintel/data/keys/master.key")
	b.refuses("Permission denied", "runuser -u lintel cat /var/lib/lintel/master.key")
	knowsAda()

	// As docs/install.md has it. With no TPM, systemd seals with a secret of its own.
	b.run(`cd /var/lib/lintel
		systemd-creds encrypt --name=master.key master.key master.key.sealed
		mkdir -p /etc/systemd/system/lintel.service.d
		printf '[Service]\nLoadCredential=\nLoadCredentialEncrypted=master.key:/var/lib/lintel/master.key.sealed\n' >/etc/systemd/system/lintel.service.d/sealed.conf
		mv master.key /root; systemctl daemon-reload`)
	knowsAda()
	b.run("test ! -e /var/lib/lintel/master.key")
}

func (b board) remove() {
	b.run("apt-get remove --yes lintel; test -s /var/lib/lintel/data/people.db; grep pl061 /etc/lintel/lintel.yaml")
	require.Equal(b, "inactive", b.property("ActiveState"))
	require.Empty(b, b.run("find /etc/systemd/system -xtype l -name 'lintel*'"))
}
