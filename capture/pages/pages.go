// Package pages keeps a long-running program's resident set to what it uses.
package pages

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Shed lets go of the program's and its libraries' unchanged pages. Most were read
// once, to link and to start. They stay in the page cache as the first thing to be
// reclaimed, and those that are in use come back at their next touch.
// No library may be unloaded meanwhile.
func Shed() {
	// A failure costs memory and nothing else.
	smaps, _ := os.ReadFile("/proc/self/smaps")
	program, _ := os.Executable()
	for _, r := range unchanged(string(smaps), program) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
}

type region struct{ start, end uintptr }

// unchanged lists the mappings of code and constants that can be read again from
// their files: they are read-only, and the loader has patched none of their pages.
func unchanged(smaps, program string) (regions []region) {
	var r region
	var readOnlyCode, patched bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &r.start, &r.end)
			path := fields[len(fields)-1]
			isCode := path == program || strings.HasSuffix(path, ".so") || strings.Contains(path, ".so.")
			readOnlyCode, patched = err == nil && isCode && (fields[1] == "r--p" || fields[1] == "r-xp"), false
		case fields[0] == "Anonymous:", fields[0] == "Swap:":
			patched = patched || fields[1] != "0"
		case fields[0] == "VmFlags:" && readOnlyCode && !patched:
			regions = append(regions, r)
		}
	}
	return regions
}
