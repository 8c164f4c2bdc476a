// Package agent runs the daemon: it joins cameras, recognition, the journal and
// MQTT, and owns their goroutines.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"lintel/agent/api"
	"lintel/agent/config"
	"lintel/agent/health"
	"lintel/agent/mqtt"
	"lintel/agent/mqtt/broker"
	"lintel/inference"
)

// Daemon is everything that `lintel serve` runs.
type Daemon struct {
	Config  config.Config
	Service *api.Service
	Engines *inference.Pool
	Log     *slog.Logger

	started   time.Time
	health    *health.Board
	broker    *broker.Broker
	publisher *mqtt.Publisher
	cameras   []*camera
	tracks    atomic.Int64
}

// Run serves until ctx ends or a part fails.
func (d *Daemon) Run(ctx context.Context) error {
	d.started = time.Now()
	d.health = health.NewBoard(d.Config.Device, d.Service.Journal.Append, d.Log)
	d.Service.Daemon = d.status

	running := newStack(ctx)
	running.start(d.Service.Journal.Run)
	d.health.Reporter(health.Part{Name: "gallery"})(d.Service.Damage)
	err := d.startMQTT(running)
	if err == nil {
		d.startCameras(running)
		err = d.startServers(running)
	}
	if err == nil {
		d.Log.Info("serving", "device", d.Config.Device, "cameras", len(d.cameras), "people", len(d.Service.Gallery.People()))
		running.wait()
	}
	return errors.Join(err, running.stop())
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

func (d *Daemon) startCameras(running *stack) {
	if len(d.Config.Cameras) == 0 {
		d.Log.Warn("there is no camera; give one with --camera, or under `cameras` in the configuration")
	}
	for _, settings := range d.Config.Cameras {
		c := d.newCamera(settings)
		d.cameras = append(d.cameras, c)
		running.start(c.Run)
	}
}

func (d *Daemon) startServers(running *stack) error {
	if d.Config.Listen != "" {
		listener, err := net.Listen("tcp", d.Config.Listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		mux := http.NewServeMux()
		mux.Handle("GET /healthz", d.health)
		running.start(func(ctx context.Context) error { return api.Serve(ctx, listener, mux) })
	}
	socket, err := api.Listen(string(d.Config.DataDir))
	if err != nil {
		return err
	}
	running.start(func(ctx context.Context) error { return api.Serve(ctx, socket, d.Service.Handler()) })
	return nil
}

func (d *Daemon) status() api.DaemonStatus {
	status := api.DaemonStatus{Device: d.Config.Device, Started: d.started, Connected: d.publisher.Connected(), Faults: d.health.Faults()}
	if d.broker != nil {
		status.EmbeddedBroker = d.broker.Addr()
	}
	for _, c := range d.cameras {
		status.Cameras = append(status.Cameras, c.status())
	}
	return status
}
