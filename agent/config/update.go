package config

import (
	"cmp"
	"fmt"
	"time"

	"lintel/firmware/update"
	"lintel/secret"
	"lintel/systemd"
)

// Update says whose releases are taken, from where, and how they are tried.
type Update struct {
	KeyFile Path `yaml:"key_file"`
	// Feed is the address or the path of the newest bundle.
	Feed          secret.Text `yaml:"feed"`
	TrialSeconds  int         `yaml:"trial_seconds"`
	SteadySeconds int         `yaml:"steady_seconds"`
}

// Keys is the file of the keys that are trusted.
func (u Update) Keys() string { return cmp.Or(string(u.KeyFile), systemd.ConfigDir+"/update.pub") }

// Trial is what a new version must pass.
func (u Update) Trial() update.Trial {
	// A daemon that has hung meets its watchdog within the usual steady time.
	return update.Trial{Limit: time.Duration(cmp.Or(u.TrialSeconds, 180)) * time.Second, Steady: time.Duration(cmp.Or(u.SteadySeconds, 45)) * time.Second}
}

func (u *Update) check() (string, error) {
	var tooShort error
	if t := u.Trial(); t.Limit <= t.Steady {
		tooShort = fmt.Errorf("trial_seconds (%.0f) must be more than steady_seconds (%.0f), as a new version also needs time to start", t.Limit.Seconds(), t.Steady.Seconds())
	}
	return firstBroken(
		rule{"trial_seconds", checkRange("trial_seconds", u.TrialSeconds, 0, 3600)},
		rule{"steady_seconds", checkRange("steady_seconds", u.SteadySeconds, 0, 3600)},
		rule{"trial_seconds", tooShort},
	)
}
