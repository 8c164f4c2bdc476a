package clock

import (
	"fmt"
	"time"
	_ "time/tzdata" // a container may have none
)

// Zone is a time zone. Its zero value is the system's.
type Zone struct{ location *time.Location }

// UnmarshalText reads a name such as Europe/Berlin.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	if len(name) == 0 {
		*z = Zone{} // which LoadLocation would take for UTC
		return nil
	}
	if z.location, err = time.LoadLocation(string(name)); err != nil {
		return fmt.Errorf("%q is no time zone; write it as `timedatectl list-timezones` does, such as Europe/Berlin", name)
	}
	return nil
}

// Location is the zone as package time takes it.
func (z Zone) Location() *time.Location {
	if z.location == nil {
		return time.Local
	}
	return z.location
}
