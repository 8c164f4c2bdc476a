package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lintel/agent"
	"lintel/agent/config"
	"lintel/secret"
)

func (a *app) serveCommand() *cobra.Command {
	var cameras []string
	var broker, listen string
	c := &cobra.Command{
		Use:   "serve",
		Short: "Watch the cameras and publish events",
		Long: `Watch the cameras and publish events over MQTT, until stopped. With no broker
named, an embedded one listens on loopback; see ` + "`lintel broker`.",
		Example: `  lintel serve --camera usb:0
  lintel serve --camera 'rtsp://user:password@doorbell/stream' --mqtt mqtt://homeassistant.local`,
		Args: needs(0, 0),
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if len(cameras) > 0 {
				a.config.Cameras = nil
			}
			for _, url := range cameras {
				a.config.Cameras = append(a.config.Cameras, config.Camera{URL: secret.New(url)})
			}
			if broker != "" {
				a.config.MQTT.URL = secret.New(broker)
			}
			if listen != "" {
				a.config.Listen = listen
			}
			if err := a.config.Check(); err != nil {
				return usageError{err}
			}
			return a.serve(ctx)
		}),
	}
	c.Flags().StringArrayVar(&cameras, "camera", nil, "watch this `URL` (rtsp://, http://, usb:0, gst:PIPELINE or a file); repeat for several")
	c.Flags().StringVar(&broker, "mqtt", "", "publish to the broker at this `URL` (mqtt:// or mqtts://)")
	c.Flags().StringVar(&listen, "listen", "", "answer /healthz over HTTP at this `address`")
	return c
}

func (a *app) serve(ctx context.Context) error {
	// An engine takes some 25 MB, and doors are seldom all busy at once.
	const usualEngines = 2
	engines, err := a.engines(ctx, min(len(a.config.Cameras), max(usualEngines, a.config.Threads)))
	if err != nil {
		return err
	}
	client, err := a.hold(ctx)
	if err != nil {
		return err
	}
	if client.Local == nil {
		return fmt.Errorf("a daemon already serves %s; stop it, or give this one its own LINTEL_DATA_DIR", a.config.DataDir)
	}
	return (&agent.Daemon{Config: a.config, Service: client.Local, Engines: engines, Log: a.log}).Run(ctx)
}
