package agent

import (
	"context"
	"time"

	"lintel/agent/updates"
	"lintel/firmware/update"
)

func (d *Daemon) startUpdates(running *stack) error {
	home := update.Here()
	d.Service.Updates = updates.New(updates.Options{
		Home: home, Running: update.Running(d.Release), KeyFile: d.Config.Update.Keys(), Feed: d.Config.Update.Feed, Log: d.Log,
	})
	running.start(d.Service.Updates.Run)
	running.start(func(ctx context.Context) error {
		d.seeUpdateOut(ctx, home)
		<-ctx.Done()
		return nil
	})
	return nil
}

// seeUpdateOut waits for the end of any update that has started this daemon.
func (d *Daemon) seeUpdateOut(ctx context.Context, home update.Home) {
	p := home.Progress()
	awaited := p.UnderWay()
	for ; p.UnderWay() && ctx.Err() == nil; p = home.Progress() {
		time.Sleep(100 * time.Millisecond)
	}
	if err := home.ReleaseData(string(d.Config.DataDir)); err != nil {
		d.Log.Error("the data's fallback cannot be removed, so changes are still refused", "error", err)
	}
	if awaited && !p.UnderWay() {
		d.Service.RecordUpdate(p)
	}
}
