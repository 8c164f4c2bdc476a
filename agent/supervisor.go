package agent

import (
	"context"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

// tell passes the daemon's state to systemd, if it runs under it.
func (d *Daemon) tell(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		d.Log.Warn("systemd cannot be reached", "error", err)
	}
}

func (d *Daemon) startWatchdog(running *stack) error {
	bitesAfter, err := systemd.SdWatchdogEnabled(false)
	if bitesAfter > 0 {
		running.start(func(ctx context.Context) error {
			return d.watchdog.Run(ctx, bitesAfter, func() { d.tell(systemd.SdNotifyWatchdog) }, d.Log)
		})
	}
	return err
}
