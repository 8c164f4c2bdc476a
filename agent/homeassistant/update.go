package homeassistant

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"lintel/agent/mqtt"
	"lintel/agent/updates"
	"lintel/firmware/update"
)

const (
	installAction = "install"
	offerLife     = 10 * time.Minute
	// maxSummary is what Home Assistant shows of a summary.
	maxSummary = 255
)

// Updates is the daemon's side of updating from the feed.
type Updates interface {
	Feed() updates.Feed
	Status() updates.Status
	Install() error
}

// UpdateTopic is where the command to install is taken.
func UpdateTopic(device string) string { return mqtt.Root + device + "/update/set" }

// offer is the one command that installs. An update entity has no template, and
// sends what it was given, so Lintel makes the id and the expiry, and renews them.
type offer struct {
	mu      sync.Mutex
	command command
}

func (o *offer) current(now time.Time) command {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !now.Before(o.command.Expires) {
		o.command = command{installAction, rand.Text(), now.Add(offerLife)}
	}
	return o.command
}

// spend reports whether m is the offer, which it then is no longer.
func (o *offer) spend(m mqtt.Message, now time.Time) bool {
	c, _ := parseCommand(m.Payload)
	o.mu.Lock()
	defer o.mu.Unlock()
	if m.Retained || c.Action != installAction || c.ID != o.command.ID || !now.Before(o.command.Expires) {
		return false
	}
	o.command = command{}
	return true
}

// updateState is as an update entity reads it.
type updateState struct {
	Installed  string `json:"installed_version"`
	Latest     string `json:"latest_version"`
	Summary    string `json:"release_summary"`
	InProgress bool   `json:"in_progress"`
	Percent    *int   `json:"update_percentage"`
}

func (b *Bridge) hasFeed() bool { return b.Updates != nil && b.Updates.Feed().Set }

func (b *Bridge) updateEntity() entity {
	s := b.Updates.Status()
	state := updateState{Installed: s.Running.Version, Latest: cmp.Or(s.Feed.Offers, s.Running.Version), InProgress: s.Busy}
	if s.Percent > 0 {
		state.Percent = &s.Percent
	}
	if s.Last.Version == s.Feed.Offers && s.Last.Stage == update.WentBack {
		state.Summary = "This version failed here, and Lintel went back: " + s.Last.Reason
	}
	summary := []rune(cmp.Or(s.Feed.Fault, state.Summary))
	state.Summary = string(summary[:min(len(summary), maxSummary)])

	// With nothing to install, there is no offer to keep renewing.
	install := command{Action: installAction}
	if s.Feed.Offers != "" {
		install = b.offer.current(time.Now())
	}
	return entity{"update", string(encode(state)), component{
		Platform: "update", Name: "Software", Class: "firmware", Category: "config",
		CommandTopic: UpdateTopic(b.Device), PayloadInstall: string(encode(install)),
	}}
}

func (b *Bridge) takeInstalls(ctx context.Context) {
	if !b.hasFeed() {
		return
	}
	commands, cancel := b.MQTT.Subscribe(UpdateTopic(b.Device))
	defer cancel()
	for {
		select {
		case m := <-commands:
			if !b.offer.spend(m, time.Now()) {
				b.Log.Warn("a command to update was refused, as it is not the one on offer")
			} else if err := b.Updates.Install(); err != nil {
				b.Log.Warn("the update cannot begin", "error", err)
			}
			b.stir()
			time.Sleep(commandPace)
		case <-ctx.Done():
			return
		}
	}
}
