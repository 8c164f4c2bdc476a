// Package osdptest puts libosdp's control panel, an OSDP implementation that is
// not Lintel's, at the far end of a pseudo-terminal.
package osdptest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

// Key is a base key for tests.
const Key = "7c1e5a90d3b8f2466e0b9dc1a4357f82"

// Panel is a running panel. See panel.py for its orders and what it tells.
type Panel struct {
	// Stop takes the panel off the bus.
	Stop func()

	tb     testing.TB
	orders io.Writer

	mu      sync.Mutex
	told    []string
	awaited int
}

// StartPanel starts a panel that uses key or nothing.
func (b *Bus) StartPanel(address int, key string) *Panel {
	return b.startPanel(strconv.Itoa(address), key, "strict")
}

// StartCommissioningPanel starts a panel that falls back on the default key, to give the reader its own.
func (b *Bus) StartCommissioningPanel(address int, key string) *Panel {
	return b.startPanel(strconv.Itoa(address), key)
}

func (b *Bus) startPanel(args ...string) *Panel {
	library := filepath.Join(testkit.Root(), ".cache/osdp-python")
	require.DirExists(b.tb, library, "`make test` installs libosdp")
	script := exec.Command("python3", append([]string{filepath.Join(testkit.Root(), "testkit/osdptest/panel.py")}, args...)...)
	script.Env = append(os.Environ(), "PYTHONPATH="+library)
	script.ExtraFiles, script.Stderr = b.panelEnds, b.tb.Output()
	orders, err := script.StdinPipe()
	require.NoError(b.tb, err)
	news, err := script.StdoutPipe()
	require.NoError(b.tb, err)
	require.NoError(b.tb, script.Start())

	p := &Panel{tb: b.tb, orders: orders}
	var listening sync.WaitGroup
	listening.Go(func() {
		for lines := bufio.NewScanner(news); lines.Scan(); {
			p.mu.Lock()
			p.told = append(p.told, lines.Text())
			p.mu.Unlock()
		}
	})
	p.Stop = sync.OnceFunc(func() {
		orders.Close()
		listening.Wait()
		require.NoError(b.tb, script.Wait())
	})
	b.tb.Cleanup(p.Stop)
	return p
}

// Order has the panel send a command.
func (p *Panel) Order(order string) {
	_, err := fmt.Fprintln(p.orders, order)
	require.NoError(p.tb, err)
}

// Await waits for the panel to tell something, after what was last awaited.
func (p *Panel) Await(news string) {
	p.tb.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if i := slices.Index(p.Told()[p.awaited:], news); i >= 0 {
			p.awaited += i + 1
			return
		}
	}
	p.tb.Fatalf("the panel did not tell %q, only %q", news, p.Told())
}

// Told is all that the panel has told.
func (p *Panel) Told() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.told)
}
