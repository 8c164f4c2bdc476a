package clock

import (
	"io/fs"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Machine is what the kernel knows about the time.
type Machine struct {
	// Files is the root of the file system.
	Files        fs.FS
	Synchronised func() bool
}

// Synchronised reports whether an NTP client is steering the kernel's clock.
// As in timedatectl, the error bound decides: chrony leaves the status flag at
// "unsynchronised" unless it is told to keep the RTC too.
func Synchronised() bool {
	const unbounded = 16 * time.Second
	var state unix.Timex
	_, err := unix.Adjtimex(&state)
	return err == nil && time.Duration(state.Maxerror)*time.Microsecond < unbounded
}

// bootID is empty if the kernel does not tell it.
func (m Machine) bootID() string { return m.read("proc/sys/kernel/random/boot_id") }

// rtcAgrees reports whether a hardware clock tells the same time as now. One
// without a battery starts again from 1970 or 2000, while the system's clock
// goes on from the time that it last saved; one that has stopped cannot be read.
func (m Machine) rtcAgrees(now time.Time) bool {
	files, _ := fs.Glob(m.Files, "sys/class/rtc/rtc*/since_epoch")
	for _, file := range files {
		if seconds, err := strconv.ParseInt(m.read(file), 10, 64); err == nil && now.Sub(time.Unix(seconds, 0)).Abs() <= tolerance {
			return true
		}
	}
	return false
}

func (m Machine) read(file string) string {
	text, _ := fs.ReadFile(m.Files, file)
	return strings.TrimSpace(string(text))
}
