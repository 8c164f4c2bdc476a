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
		Home: home, Running: update.Running(d.Versions[0].Version), KeyFile: d.Config.Update.Keys(), Feed: d.Config.Update.Feed, Log: d.Log,
	})
	running.start(d.Service.Updates.Run)
	running.start(func(ctx context.Context) error {
		for home.Progress().UnderWay() && ctx.Err() == nil {
			select {
			case <-time.After(time.Second / 4):
			case <-ctx.Done():
			}
		}
		if err := home.ReleaseData(string(d.Config.DataDir)); err != nil {
			d.Log.Error("the data's snapshot cannot be removed, so changes are still refused", "error", err)
		}
		<-ctx.Done()
		return nil
	})
	return nil
}
