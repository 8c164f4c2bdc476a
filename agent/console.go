package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/compreface"
	"lintel/agent/config"
	"lintel/agent/preview"
	"lintel/agent/web"
)

func (d *Daemon) startPreview(running *stack) (err error) {
	d.preview, err = listen(d.Log, "console.webrtc_listen", d.Config.Console.WebRTCListen, d.Config.UsualWebRTC(), func(address string) (*preview.Server, error) {
		return preview.New(preview.Options{
			Listen: address, Log: d.Log, Fail: web.FailWith,
			Alive: func(r *http.Request) context.Context { return auth.Lifetime(r.Context()) },
		})
	})
	if err == nil {
		running.start(d.preview.Run)
	}
	return err
}

func (d *Daemon) startConsole(running *stack) (err error) {
	d.site, err = listen(d.Log, "--listen", d.Config.Listen, config.UsualListen, func(address string) (*web.Site, error) { return web.Listen(address, d.Config) })
	if err != nil {
		return err
	}
	server := web.Server{Service: d.Service, Site: d.site, Preview: d.preview, Health: d.health, Metrics: d.metrics}
	handler := server.Handler(compreface.Routes(d.Service)...)
	running.start(d.Service.Photos.Run)
	running.start(func(ctx context.Context) error { return api.Serve(ctx, d.site, handler, d.Log) })
	return nil
}

// listen opens the address that the user has given, or else the usual one. If
// that is taken any port will do, as the door matters more than the console.
func listen[T any](log *slog.Logger, setting, given, usual string, open func(address string) (T, error)) (T, error) {
	opened, err := open(cmp.Or(given, usual))
	if given == "" && errors.Is(err, syscall.EADDRINUSE) {
		log.Warn("the usual port is taken, so a free one is used; choose one with "+setting, "address", usual)
		host, _, _ := net.SplitHostPort(usual)
		opened, err = open(net.JoinHostPort(host, "0"))
	}
	if errors.As(err, new(*net.OpError)) {
		err = fmt.Errorf("%w; choose another address with %s", err, setting)
	}
	return opened, err
}
