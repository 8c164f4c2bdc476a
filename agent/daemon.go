// Package agent runs the daemon: it joins cameras, recognition, the journal,
// MQTT and the console, and owns their goroutines.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/health"
	"lintel/agent/homeassistant"
	"lintel/agent/intake"
	"lintel/agent/metrics"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/agent/preview"
	"lintel/agent/watchdog"
	"lintel/agent/web"
	"lintel/inference"
)

// Daemon is everything that `lintel serve` runs.
type Daemon struct {
	Config  config.Config
	Service *api.Service
	// Engines are the cameras' alone. Uploads get Spare, a pool of one.
	Engines, Spare *inference.Pool
	Versions       []api.Version
	Log            *slog.Logger
	// Ready, if set, is called once everything runs.
	Ready func()

	*rig
	started   time.Time
	health    *health.Board
	metrics   *metrics.Set
	broker    *broker.Broker
	publisher *mqtt.Publisher
	doors     doors
	bridge    *homeassistant.Bridge
	preview   *preview.Server
	site      *web.Site
	watchdog  watchdog.Dog
	tracks    atomic.Int64
}

// Run serves until ctx ends or a part fails.
func (d *Daemon) Run(ctx context.Context) error {
	d.started, d.rig = time.Now(), newRig(d)
	d.health = health.NewBoard(d.Config.Device, d.Service.Journal.Append, d.Log)
	d.metrics = metrics.New(func() (api.System, []api.CameraStatus) { return d.System(), d.Status().Cameras })
	d.Engines.Each(func(e *inference.Engine) { e.Timer = d.metrics.Time })
	d.Service.Daemon, d.Service.Photos = d, intake.New(d.Spare)

	running := newStack(ctx)
	for _, start := range []func(*stack) error{d.startWatchdog, d.startStore, d.startAccess, d.startDoors, d.startMQTT, d.linkDoors, d.startHomeAssistant, d.startPreview, d.startCameras, d.startConsole, d.startSocket} {
		if err := start(running); err != nil {
			return errors.Join(err, running.stop())
		}
	}
	d.Log.Info("serving", "device", d.Config.Device, "console", d.site.URL, "cameras", len(d.cameras()), "people", d.Service.Gallery.Count())
	if d.Ready != nil {
		d.Ready()
	}
	d.tell(systemd.SdNotifyReady)
	running.wait()
	d.tell(systemd.SdNotifyStopping)
	return running.stop()
}

func (d *Daemon) startStore(running *stack) error {
	d.Service.Journal.Begin()
	running.start(d.Service.Journal.Run)
	running.start(d.Service.Crops.Run)
	d.health.Reporter(health.Part{Name: "gallery"})(errors.Join(d.Service.Damage, d.Service.ApplySettings()))
	return nil
}

func (d *Daemon) startMQTT(running *stack) (err error) {
	options := d.Config.MQTT.Options(d.Config.Device)
	if options.URL.IsZero() {
		d.broker, err = broker.New(broker.Options{Listen: d.Config.Broker.Listen, DataDir: string(d.Config.DataDir), Log: d.Log})
		if err != nil {
			return err
		}
		running.start(d.broker.Run)
		options = d.broker.PublisherOptions()
		d.Log.Info("embedded broker started; `lintel broker` shows how to subscribe", "address", d.broker.Addr())
	}
	options.Device, options.Log, options.OnHealth = d.Config.Device, d.Log, d.health.Reporter(health.Part{Name: "broker"})
	if d.publisher, err = mqtt.NewPublisher(options, d.Service.Journal); err != nil {
		return err
	}
	running.start(d.publisher.Run)
	return nil
}

func (d *Daemon) startCameras(running *stack) error {
	running.start(d.rig.Run)
	if d.FollowCameras(); len(d.cameras()) == 0 {
		d.Log.Warn("there is no camera; add one in the console, with --camera, or under `cameras` in the configuration")
	}
	return nil
}

func (d *Daemon) startSocket(running *stack) error {
	socket, err := api.Listen(string(d.Config.DataDir))
	if err == nil {
		running.start(func(ctx context.Context) error { return api.Serve(ctx, socket, d.Service.Handler(), d.Log) })
	}
	return err
}
