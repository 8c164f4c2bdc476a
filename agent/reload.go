package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"lintel/agent/config"
	"lintel/agent/health"
)

// serve runs the parts that face the network, and starts them afresh on each
// reload. The store and the doors run on meanwhile.
func (d *Daemon) serve(ctx context.Context) error {
	running, err := d.connect(ctx)
	if err != nil {
		return err
	}
	if d.Ready != nil {
		d.Ready()
	}
	for err == nil {
		d.tell(systemd.SdNotifyReady)
		select {
		case <-running.ctx.Done():
			d.tell(systemd.SdNotifyStopping)
			d.health.Stopping()
			d.doors.Stop() // first, since a relay may need the broker to lock
			return running.stop()
		case <-d.Reload:
			d.tell(systemd.SdNotifyReloading)
			running, err = d.reload(ctx, running)
		}
	}
	return err
}

// reload fails only if the old settings no longer work either.
func (d *Daemon) reload(ctx context.Context, running *stack) (*stack, error) {
	report := d.health.Reporter(health.Part{Name: "configuration"})
	refuse := func(cause error) { report(fmt.Errorf("the old settings are still in use: %w", cause)) }
	file, err := d.Load()
	if err != nil {
		refuse(err)
		return running, nil
	}
	old := d.Config
	next, needRestart := old.Reloaded(file)
	d.doors.Release(next.Doors)
	if err := running.stop(); err != nil {
		return nil, err
	}

	if running, err = d.reconnect(ctx, next); err != nil {
		refuse(err)
		d.doors.Apply(old.Doors)
		return d.reconnect(ctx, old)
	}
	d.doors.Apply(next.Doors)
	if len(needRestart) > 0 {
		err = errors.New("restart Lintel for it to take the new " + strings.Join(needRestart, ", "))
	}
	report(err)
	d.Log.Info("the configuration has been reloaded")
	return running, nil
}

func (d *Daemon) reconnect(ctx context.Context, c config.Config) (*stack, error) {
	for _, camera := range d.cameras() {
		d.forget(camera)
	}
	d.health.Reporter(brokerPart)(nil)
	d.Config = c
	d.LogLevel.Set(c.Level())
	d.Service.Reconfigure(c)
	return d.connect(ctx)
}
