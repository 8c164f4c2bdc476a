package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"lintel/agent"
	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/heap"
	"lintel/inference"
	"lintel/secret"
)

// serveFlags win over the file, also after a reload.
type serveFlags struct {
	cameras        []string
	broker, listen string
}

func (f serveFlags) override(c *config.Config) error {
	if len(f.cameras) > 0 {
		c.Cameras = nil
	}
	for _, url := range f.cameras {
		c.Cameras = append(c.Cameras, config.Camera{URL: secret.New(url)})
	}
	if f.broker != "" {
		c.MQTT.URL = secret.New(f.broker)
	}
	c.Listen = cmp.Or(f.listen, c.Listen)
	return c.Check()
}

func (a *app) serveCommand() *cobra.Command {
	var flags serveFlags
	c := &cobra.Command{
		Use:   "serve",
		Short: "Watch the cameras and publish events",
		Long: `Watch the cameras and publish events over MQTT, until stopped. With no broker
named, an embedded one listens on loopback; see ` + "`lintel broker`. For the\nconsole, see `lintel sign-in`. SIGHUP reloads the configuration.",
		Example: `  lintel serve --camera usb:0
  lintel serve --camera 'rtsp://user:password@doorbell/stream' --mqtt mqtt://homeassistant.local`,
		Args: needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if err := flags.override(&a.config); err != nil {
				return usageError{err}
			}
			return a.serve(ctx, flags)
		}),
	}
	c.Flags().StringArrayVar(&flags.cameras, "camera", nil, "watch this `URL` (rtsp://, http://, usb:0, csi:0, gst:PIPELINE or a file); repeat for several")
	c.Flags().StringVar(&flags.broker, "mqtt", "", "publish to the broker at this `URL` (mqtt:// or mqtts://)")
	c.Flags().StringVar(&flags.listen, "listen", "", "serve the console and the API at this `address`, with TLS off loopback (default "+config.UsualListen+")")
	return c
}

func (a *app) serve(ctx context.Context, flags serveFlags) error {
	heap.Restrain()
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)

	engines, err := a.engines(ctx, a.engineCount())
	if err != nil {
		return err
	}
	library, err := a.library(ctx, 1)
	if err != nil {
		return err
	}
	spare := inference.NewPool(ctx, library, inference.Options{Detector: a.config.Recognition.Detector}, 1)
	a.onExit(spare.Close)
	client, err := a.hold(ctx)
	if err != nil {
		return err
	}
	if client.Local == nil {
		return fmt.Errorf("a daemon already serves %s; stop it, or give this one its own LINTEL_DATA_DIR", a.config.DataDir)
	}
	go debug.FreeOSMemory() // what reading the gallery left behind
	daemon := agent.Daemon{
		Config: a.config, Service: client.Local, Engines: engines, Spare: spare, Embedder: a.embedder.Weights, Log: a.log, LogLevel: &a.level,
		Release: release, Versions: a.versions(), Ready: func() { a.greet(ctx, client) },
		Reload: reload, Load: func() (config.Config, error) {
			c, err := config.Load(a.configFile)
			if err != nil {
				return c, err
			}
			c.Threads = cmp.Or(a.threads, c.Threads)
			err = flags.override(&c)
			return c, err
		},
	}
	return daemon.Run(ctx)
}

// engineCount is one for every three cameras, unless a number of cores is asked
// for: an engine takes some 30 MB, and doors are seldom busy at once.
func (a *app) engineCount() int {
	cameras := len(a.config.Cameras)
	return max(1, min(cameras, cmp.Or(a.config.Threads, (cameras+2)/3)))
}

// greet offers the way into a console that has no account yet. The link is a
// secret, so it is shown on a terminal and never where a log may keep it.
func (a *app) greet(ctx context.Context, client *api.Client) {
	if len(client.Local.Auth.List(auth.Account)) > 0 {
		return
	}
	if !onTerminal(os.Stdout) {
		a.log.Info("the console has no account yet; `lintel sign-in` prints the link that makes one")
	} else if err := a.printLink(ctx, client); err != nil {
		a.log.Warn("no sign-in link could be made", "error", err)
	}
}

func (a *app) versions() []api.Version {
	return []api.Version{
		{Name: "Lintel", Version: release},
		{Name: "Go", Version: runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH},
		{Name: "Detector", Version: string(a.config.Recognition.Detector)},
		{Name: "Embedder", Version: fmt.Sprintf("%s (%s)", a.embedder.ID, a.embedder.Weights)},
	}
}
