//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/testkit"
)

// core is the one that both sides run on. make/bench.mk has Lintel set up for it.
const core = "0"

// site is a folder in which both sides know the same people.
type site struct {
	*testing.T
	dir string
	// cores are those that the programs may use, as taskset takes them.
	cores string
}

// newSite enrols a folder of the data sets with Lintel.
func newSite(t *testing.T, people string) site {
	s := site{t, t.TempDir(), core}
	s.run(s.lintel("enroll", "--dir", s.dataset(people)))
	return s
}

// newContest enrols it with the peer too.
func newContest(t *testing.T, people string) site {
	s := newSite(t, people)
	s.ask("shipped", "enrol", s.dataset(people))
	return s
}

func (s site) dataset(path string) string { return testkit.Shared(s, "datasets", path) }

func (s site) glob(pattern string) []string {
	paths, err := filepath.Glob(s.dataset(pattern))
	require.NoError(s, err)
	return paths
}

func inRepository(path string) string { return filepath.Join(testkit.Root(), path) }

func (s site) command(args ...string) *exec.Cmd {
	cmd := exec.Command("taskset", append([]string{"-c", s.cores}, args...)...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(),
		"HOME="+s.dir, "LINTEL_DATA_DIR="+filepath.Join(s.dir, "data"), "LINTEL_CACHE_DIR="+inRepository(".cache/bench/lintel"),
		"PYTHONPATH="+inRepository(".cache/bench-python"), "OMP_NUM_THREADS=1",
		// OpenVINO takes this as a refusal to send statistics.
		"CI=true")
	return cmd
}

func (s site) lintel(args ...string) *exec.Cmd {
	return s.command(append([]string{inRepository("bin/lintel"), "--json"}, args...)...)
}

func (s site) peer(way, task string, args ...string) *exec.Cmd {
	return s.command(append([]string{"python3", inRepository("bench/peer.py"), way, testkit.Shared(s, "peers"), task}, args...)...)
}

// outcome is what a program printed, and its CPU time with that of its children.
type outcome struct {
	stdout       []byte
	user, system float64
}

func (o outcome) cpu() float64 { return o.user + o.system }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (s site) run(cmd *exec.Cmd) outcome {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(s, err, stderr.String())
	return outcome{stdout, milliseconds(cmd.ProcessState.UserTime()), milliseconds(cmd.ProcessState.SystemTime())}
}

func decode[T any](t testing.TB, lines []byte) (values []T) {
	for line := range bytes.Lines(lines) {
		var value T
		require.NoError(t, json.Unmarshal(line, &value), string(line))
		values = append(values, value)
	}
	return values
}

// answer is what bench/peer.py prints.
type answer struct {
	MS     float64
	Frames int
	Names  []string
	Scores []float32
}

func (s site) ask(way, task string, args ...string) answer {
	return decode[answer](s, s.run(s.peer(way, task, args...)).stdout)[0]
}
