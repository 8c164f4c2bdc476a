// Package mqtttest runs a real mosquitto, and subscribers, for tests.
package mqtttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long anything here waits before it fails the test.
const Patience = 30 * time.Second

const poll = 5 * time.Millisecond

// Config says what a mosquitto asks of its clients. The zero value asks nothing.
type Config struct {
	// User and Password, if set, are the only way in.
	User, Password string
	// TLS serves with a certificate for 127.0.0.1 from a new authority.
	TLS bool
	// ClientCerts, with TLS, demands a certificate from that authority.
	ClientCerts bool
	// Websockets serves ws:// or wss://.
	Websockets bool
	// Persistence saves sessions and messages at every change, to outlive Kill.
	Persistence bool
}

// Mosquitto is a broker on a loopback port. It is killed when the test ends.
type Mosquitto struct {
	Config
	// Addr is host:port.
	Addr string
	// CA, Cert and Key are the PEM files that a client needs for TLS.
	CA, Cert, Key string

	tb      testing.TB
	dir     string
	process *exec.Cmd
}

// StartMosquitto returns a broker that is listening.
func StartMosquitto(tb testing.TB, config Config) *Mosquitto {
	tb.Helper()
	m := NewMosquitto(tb, config)
	m.Start()
	return m
}

// NewMosquitto returns a broker that has its port, but is yet to be started.
func NewMosquitto(tb testing.TB, config Config) *Mosquitto {
	tb.Helper()
	m := &Mosquitto{Config: config, Addr: reservePort(tb), tb: tb, dir: tb.TempDir()}
	me, err := user.Current()
	require.NoError(tb, err)
	// Started by root, mosquitto would become a user who cannot read the folder.
	lines := []string{"user " + me.Username, "set_tcp_nodelay true", fmt.Sprint("allow_anonymous ", m.User == "")}
	if m.User != "" {
		out, err := exec.Command("mosquitto_passwd", "-c", "-b", m.path("passwords"), m.User, m.Password).CombinedOutput()
		require.NoError(tb, err, "%s", out)
		lines = append(lines, "password_file "+m.path("passwords"))
	}
	if m.Persistence {
		lines = append(lines, "persistence true", "persistence_location "+m.dir+"/", "autosave_on_changes true", "autosave_interval 1")
	}
	if m.Websockets {
		// mosquitto 2.0 will not start with websocket listeners alone.
		lines = append(lines, "listener 0 "+m.path("socket"))
	}
	lines = append(lines, "listener "+strings.TrimPrefix(m.Addr, "127.0.0.1:")+" 127.0.0.1")
	if m.Websockets {
		lines = append(lines, "protocol websockets", "socket_domain ipv4")
	}
	if m.TLS {
		authority := issue(tb, m.path("ca"), nil)
		server := issue(tb, m.path("server"), authority)
		m.CA = authority.certFile
		lines = append(lines, "cafile "+m.CA, "certfile "+server.certFile, "keyfile "+server.keyFile)
		if m.ClientCerts {
			client := issue(tb, m.path("client"), authority)
			m.Cert, m.Key = client.certFile, client.keyFile
			lines = append(lines, "require_certificate true")
		}
	}
	require.NoError(tb, os.WriteFile(m.path("mosquitto.conf"), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	tb.Cleanup(func() {
		m.Kill()
		if tb.Failed() {
			tb.Logf("the end of mosquitto's log:\n%s", m.output())
		}
	})
	return m
}

// URL is the broker's address, without credentials.
func (m *Mosquitto) URL() string {
	scheme := "mqtt"
	if m.Websockets {
		scheme = "ws"
	}
	if m.TLS {
		scheme += "s"
	}
	return scheme + "://" + m.Addr
}

// Start starts the broker, on the same port each time, and waits until it listens.
func (m *Mosquitto) Start() {
	m.tb.Helper()
	require.Nil(m.tb, m.process, "mosquitto is running already")
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto" // not on an ordinary user's path
	}
	log, err := os.OpenFile(m.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(m.tb, err)
	defer log.Close()
	process := exec.Command(program, "-c", m.path("mosquitto.conf"))
	process.Stdout, process.Stderr = log, log
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(m.tb, process.Start(), "the tests need the mosquitto package")
	m.process = process
	require.Eventually(m.tb, func() bool {
		conn, err := net.Dial("tcp", m.Addr)
		return err == nil && conn.Close() == nil
	}, Patience, poll, "mosquitto does not listen")
}

// Kill ends the broker as kill -9 does, if it is running.
func (m *Mosquitto) Kill() { m.end(syscall.SIGKILL) }

// Stop lets the broker save its state and end, if it is running.
func (m *Mosquitto) Stop() { m.end(syscall.SIGTERM) }

// Freeze leaves the broker's connections open and unanswered, until Thaw or Kill.
func (m *Mosquitto) Freeze() { require.NoError(m.tb, m.process.Process.Signal(syscall.SIGSTOP)) }

// Thaw lets a frozen broker go on.
func (m *Mosquitto) Thaw() { require.NoError(m.tb, m.process.Process.Signal(syscall.SIGCONT)) }

func (m *Mosquitto) end(signal syscall.Signal) {
	if m.process != nil {
		require.NoError(m.tb, m.process.Process.Signal(signal))
		_ = m.process.Wait() // the error names the signal
		m.process = nil
	}
}

// Client has whatever this broker asks for.
func (m *Mosquitto) Client() Client {
	return Client{URL: m.URL(), User: m.User, Password: m.Password, CA: m.CA, Cert: m.Cert, Key: m.Key}
}

// Subscribe returns a subscriber with a persistent session and whatever this
// broker asks for. With Persistence, it has been saved.
func (m *Mosquitto) Subscribe(filter string) *Subscriber {
	m.tb.Helper()
	s := Subscribe(m.tb, m.Client(), filter)
	if m.Persistence {
		require.NoError(m.tb, os.RemoveAll(m.path("mosquitto.db")))
		require.NoError(m.tb, m.process.Process.Signal(syscall.SIGUSR1))
		require.Eventually(m.tb, func() bool {
			_, err := os.Stat(m.path("mosquitto.db"))
			return err == nil
		}, Patience, poll, "mosquitto does not save its sessions")
	}
	return s
}

func (m *Mosquitto) path(name string) string { return filepath.Join(m.dir, name) }

func (m *Mosquitto) output() []byte {
	log, _ := os.ReadFile(m.path("log")) // absent if it never started
	return log[max(0, len(log)-4096):]
}

// reservePort binds a port without listening on it. The kernel then gives it
// to no other test while the broker is down, yet the broker may share it.
func reservePort(tb testing.TB) string {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, syscall.Close(fd)) })
	require.NoError(tb, syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	require.NoError(tb, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(fd)
	require.NoError(tb, err)
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port)
}
