// Package agent runs the daemon: it joins cameras, recognition, the journal,
// MQTT and the console, and owns their goroutines.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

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
	// Embedder is the fingerprint of their weights.
	Embedder string
	// Release is Lintel's version. Versions are those that the console lists.
	Release  string
	Versions []api.Version
	Log      *slog.Logger
	LogLevel *slog.LevelVar
	// Load reads the settings anew, on each signal from Reload.
	Load   func() (config.Config, error)
	Reload <-chan os.Signal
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
	// overloads counts the times that a camera has waited too long for an engine.
	overloads atomic.Int64
}

// Run serves until ctx ends or a part fails.
func (d *Daemon) Run(ctx context.Context) error {
	d.started = time.Now()
	d.health = health.NewBoard(d.Config.Device, d.Service.Journal.Append, d.Log)
	d.metrics = metrics.New(func() (api.System, []api.CameraStatus) { return d.System(), d.Status().Cameras })
	d.Engines.Each(func(e *inference.Engine) { e.Timer = d.metrics.Time })
	d.Service.Daemon, d.Service.Photos = d, intake.New(d.Spare)

	core, err := startAll(ctx, d.startWatchdog, d.startStore, d.startAccess, d.startRetention, d.startDoors, d.startDelegate, d.startBoard)
	if err != nil {
		return err
	}
	return errors.Join(d.serve(core.ctx), core.stop())
}

// connect starts the parts that a reload starts again.
func (d *Daemon) connect(ctx context.Context) (*stack, error) {
	d.rig, d.broker = newRig(d), nil
	d.health.Reporter(health.Part{Name: "gallery"})(errors.Join(d.Service.Damage, d.Service.ApplySettings()))
	running, err := startAll(ctx, d.startMQTT, d.linkDoors, d.watchRenames, d.startUpdates, d.startHomeAssistant, d.startPreview, d.startCameras, d.startConsole, d.startSocket)
	if err == nil {
		d.Log.Info("serving", "device", d.Config.Device, "console", d.site.URL, "cameras", len(d.cameras()), "people", d.Service.Gallery.Count())
	}
	return running, err
}

func (d *Daemon) startStore(running *stack) error {
	d.Service.Journal.Begin()
	running.start(d.Service.Journal.Run)
	running.start(d.Service.Crops.Run)
	running.start(d.Service.ScrubStorage)
	running.start(func(ctx context.Context) error { return d.Service.WatchStorage(ctx, d.health) })
	return nil
}

var brokerPart = health.Part{Name: "broker"}

func (d *Daemon) startMQTT(running *stack) (err error) {
	options := d.Config.MQTT.Options(d.Config.Device)
	if options.URL.IsZero() {
		embedded := d.Config.EmbeddedBroker()
		embedded.Log, embedded.Discovery = d.Log, homeassistant.Prefix(d.Config.HomeAssistant.Prefix)
		embedded.OnHealth = d.health.Reporter(health.Part{Name: "records"})
		if d.broker, err = broker.New(embedded); err != nil {
			return err
		}
		running.start(d.broker.Run)
		options = d.broker.PublisherOptions()
		d.Log.Info("embedded broker started; `lintel broker` shows how to subscribe", "address", d.broker.Addr())
	}
	options.Device, options.Log, options.OnHealth = d.Config.Device, d.Log, d.health.Reporter(brokerPart)
	if d.publisher, err = mqtt.NewPublisher(options, d.Service.Journal); err != nil {
		return err
	}
	running.start(d.publisher.Run)
	d.startFleet(running, options)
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
