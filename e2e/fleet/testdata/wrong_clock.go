package time

import "syscall"

// wrongBy is the seconds that Now adds to the date, in a build for make test-fleet.
var wrongBy = func() int64 {
	text, _ := syscall.Getenv("WRONG_CLOCK")
	by, _ := ParseDuration(text)
	return int64(by / Second)
}()
