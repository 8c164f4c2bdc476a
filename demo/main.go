// The demo enrols three people, plays other clips of them and of a stranger as
// the camera, prints what an MQTT subscriber receives, and opens the console.
//
//	go run ./demo bin/lintel
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/term"

	"lintel/agent/config"
	"lintel/download"
)

const nextSteps = `
Now with your own camera:

  %[1]s enroll "Your Name" a-photo-of-you.jpg
  %[1]s serve --camera usb:0      # or --camera 'rtsp://user:password@camera/stream'
  %[1]s events --follow           # in another terminal

Add --mqtt mqtt://user:password@broker to publish to your own broker.
`

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-OF-LINTEL")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Printf(nextSteps, os.Args[1])
}

// demo runs lintel on a scratch folder, with settings of its own.
type demo struct{ program, scratch string }

func run(program string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "lintel-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	d := demo{program, scratch}
	if err := os.WriteFile(d.path("lintel.yaml"), []byte("device: demo\nlisten: '127.0.0.1:0'\nlog_level: error\nbroker: {listen: '127.0.0.1:0'}\n"), 0o600); err != nil {
		return err
	}
	settings, err := config.Load(d.path("lintel.yaml"))
	if err != nil {
		return err
	}

	fmt.Println("\n1. Getting the networks, and Intel's sample clips (CC-BY-4.0)")
	if err := d.lintel(ctx, "setup", "--no-tuning").Run(); err != nil {
		return err
	}
	fetcher := download.Fetcher{Dir: filepath.Join(string(settings.CacheDir), "demo"), Mirror: settings.Mirror}
	fmt.Println("\n2. Enrolling three people, each from one clip")
	for i, a := range cast {
		if err := d.prepare(ctx, fetcher, i, a); err != nil {
			return err
		}
	}
	fmt.Println("\n3. Other clips of them, and of a stranger, play as the camera. An MQTT subscriber receives:")
	return d.serve(ctx)
}

// prepare enrols an actor, and puts their arrival in its place in the film.
func (d demo) prepare(ctx context.Context, fetcher download.Fetcher, place int, a actor) error {
	arrival, err := fetcher.Get(ctx, a.arrive)
	if err != nil {
		return err
	}
	if arrival, err = filepath.Abs(arrival); err != nil {
		return err
	}
	if err := os.Symlink(arrival, d.path(fmt.Sprint(place, ".mkv"))); err != nil || a.name == "" {
		return err
	}
	clip, err := fetcher.Get(ctx, a.enrol)
	if err != nil {
		return err
	}
	return d.lintel(ctx, "enroll", a.name, clip).Run()
}

func (d demo) serve(ctx context.Context) error {
	film := "gst:"
	for i := range cast {
		film += fmt.Sprintf("filesrc location=%q ! matroskademux ! avdec_h264 max-threads=1 ! film. ", d.path(fmt.Sprint(i, ".mkv")))
	}
	film += "concat name=film"

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	daemon := d.lintel(ctx, "serve", "--camera", film)
	if err := daemon.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() {
		ended <- daemon.Wait()
		stop()
	}()
	err := listen(ctx, d)
	if err == nil {
		err = d.showConsole(ctx)
	}
	stop()
	if failure := <-ended; !errors.Is(failure, context.Canceled) {
		return errors.Join(failure, err)
	}
	return err
}

// showConsole prints the way in, and in a terminal waits for the user to look round.
func (d demo) showConsole(ctx context.Context) error {
	fmt.Print("\n4. The console shows the same, live\n\n")
	if err := d.lintel(ctx, "sign-in").Run(); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Println("This is no terminal, so the demo ends here. In one, it stays up.")
		return nil
	}
	fmt.Println("The demo stays up until you press Enter or Ctrl-C.")
	entered := make(chan struct{})
	// A read cannot be cancelled, and ends with the process.
	go func() {
		_, _ = fmt.Scanln()
		close(entered)
	}()
	select {
	case <-entered:
	case <-ctx.Done():
	}
	return nil
}

func (d demo) lintel(ctx context.Context, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, d.program, append(args, "--config", d.path("lintel.yaml"))...)
	c.Env = append(os.Environ(), "LINTEL_DATA_DIR="+d.path("data"))
	c.Stdout, c.Stderr = os.Stdout, os.Stderr
	c.Cancel = func() error { return c.Process.Signal(syscall.SIGTERM) }
	return c
}

// ask runs a command, and decodes its answer.
func (d demo) ask(ctx context.Context, command string, answer any) error {
	c := d.lintel(ctx, command, "--json")
	var out strings.Builder
	c.Stdout = &out
	if err := c.Run(); err != nil {
		return err
	}
	return json.Unmarshal([]byte(out.String()), answer)
}

func (d demo) path(name string) string { return filepath.Join(d.scratch, name) }
