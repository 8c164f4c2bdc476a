package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// ProcFile reads one of a process's files in /proc, such as "cmdline".
func ProcFile(tb testing.TB, pid int, name string) string {
	tb.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	require.NoError(tb, err)
	return string(text)
}

// ProcNumber reads the number after a label in such a file, as that of "wchar" in "io".
func ProcNumber(tb testing.TB, pid int, name, label string) (number int) {
	tb.Helper()
	_, rest, _ := strings.Cut("\n"+ProcFile(tb, pid, name), "\n"+label+":")
	_, err := fmt.Sscan(rest, &number)
	require.NoError(tb, err, "%s in %s", label, name)
	return number
}

// Megabytes is ProcNumber for memory, such as "VmRSS" in "status" or "Pss" in "smaps_rollup".
func Megabytes(tb testing.TB, pid int, name, label string) float64 {
	tb.Helper()
	return float64(ProcNumber(tb, pid, name, label)) * 1024 / 1e6
}

// Children lists a process's children by pid, with any that are dead and not waited for.
func Children(tb testing.TB, parent int) (pids []int) {
	tb.Helper()
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	require.NoError(tb, err)
	for _, list := range lists {
		text, _ := os.ReadFile(list) // threads come and go
		for field := range strings.FieldsSeq(string(text)) {
			pid, err := strconv.Atoi(field)
			require.NoError(tb, err)
			pids = append(pids, pid)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pids)))
}

// ProcessorTime is what a running process has used, by the clock that clock_getcpuclockid(3) names.
func ProcessorTime(tb testing.TB, pid int) time.Duration {
	tb.Helper()
	const schedulerClock = 2
	var used unix.Timespec
	require.NoError(tb, unix.ClockGettime(int32(^pid<<3|schedulerClock), &used))
	return time.Duration(used.Nano())
}
