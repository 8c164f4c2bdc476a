// Package doctor checks a site from the runtime to the lock, and says what to
// do about each failure. A running daemon holds the cameras, the pins and the
// broker's session, so it is asked about those. Otherwise the doctor tries them
// itself, and holds the data folder so that no daemon starts meanwhile.
package doctor

import (
	"context"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"time"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/health"
	"lintel/inference/models"
)

const (
	// patience is how long the daemon may take over an answer.
	patience = 10 * time.Second
	// observation is how long cameras and the supply are watched.
	observation = 2 * time.Second

	seeLog = "see the daemon's log: journalctl -u lintel"
)

// Options describe the site.
type Options struct {
	Config config.Config
	// Library loads the runtime and prepares the networks. If only the latter fails, it returns the library with its error.
	Library func(context.Context) (*models.Library, error)
	// Sys is the file system at /sys.
	Sys fs.FS
	// Unlock names a door to unlock once. The caller must have the user's consent.
	Unlock string
	Log    *slog.Logger
}

// visit is one run of the checks.
type visit struct {
	Options
	// client is nil if the data folder cannot be reached, and daemon if none runs.
	client *api.Client
	daemon *api.DaemonStatus
}

// Examine makes the checks, and passes on each finding in the report's order.
func Examine(ctx context.Context, o Options, report func(Finding)) {
	tell := func(findings ...Finding) {
		for _, f := range findings {
			if ctx.Err() == nil {
				report(f)
			}
		}
	}
	v := &visit{Options: o}
	reached := v.reach(ctx)
	if v.client != nil {
		defer v.client.Close()
	}
	engine, findings := v.networks(ctx)
	if engine != nil {
		defer engine.Close()
	}
	tell(append(findings, reached)...)

	// These mostly wait, so they do it together.
	var cameras []Finding
	var broker, power Finding
	var waiting sync.WaitGroup
	waiting.Go(func() { power = v.power(ctx) })
	if v.client != nil {
		waiting.Go(func() { cameras = v.cameras(ctx, engine) })
		waiting.Go(func() { broker = v.broker(ctx) })
	}
	waiting.Wait()
	if v.client == nil {
		tell(v.disk(), v.heat(), power, check{name: "others"}.skipped("the cameras, the broker, the clock and the doors need the data folder"))
		return
	}
	tell(append(cameras, broker, v.clock(ctx), v.disk(), v.heat(), power)...)
	tell(v.otherFaults()...)
	tell(v.doors(ctx)...)
}

func (v *visit) reach(ctx context.Context) Finding {
	c := check{name: "daemon"}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client, err := api.Connect(waiting, v.Config, v.Log)
	switch {
	case err != nil && waiting.Err() != nil:
		return c.found(Failed, "try again once it has started or finished", "a daemon that is starting, or another command, holds the data folder")
	case err != nil:
		return c.failed("the data folder cannot be opened: "+err.Error(), "check that "+string(v.Config.DataDir)+" is this user's, or use sudo")
	}
	v.client = client
	status, err := ask(ctx, v, api.GetStatus, api.None{})
	if err != nil {
		v.client, _ = nil, client.Close()
		return c.found(Failed, "restart it, and "+seeLog, "it runs, but does not answer")
	}
	if v.daemon = status.Daemon; v.daemon == nil {
		return c.found(Warning, "start it with `lintel serve`, or systemctl start lintel", "not running")
	}
	return c.ok("running since %s; people enrolled: %d", v.daemon.Started.In(v.Config.TimeZone.Location()).Format(time.DateTime), status.People)
}

func ask[In, Out any](ctx context.Context, v *visit, op api.Operation[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return op.Call(ctx, v.client, in)
}

// fault is what the daemon says is wrong with a part, if anything.
func (v *visit) fault(name string) string {
	if v.daemon != nil {
		for _, f := range v.daemon.Faults {
			if f.Part == (health.Part{Name: name}) {
				return f.Reason
			}
		}
	}
	return ""
}

// otherFaults are those of the daemon that have no check of their own.
func (v *visit) otherFaults() (findings []Finding) {
	if v.daemon == nil {
		if damage := v.client.Local.Damage; damage != nil {
			findings = append(findings, check{name: "gallery"}.failed(damage.Error(), "restore a backup"))
		}
		return findings
	}
	for _, f := range v.daemon.Faults {
		if f.Door == "" && !slices.Contains([]string{"delegate", "camera", "broker", "clock", "heat", "power"}, f.Name) {
			findings = append(findings, check{name: f.Name}.failed(f.Reason, seeLog))
		}
	}
	return findings
}
