//go:build cgo && customenv

// Command lintel-capture decodes one camera or clip for lintel, which starts it
// and kills it when its frames stop. It is the only program that links OpenCV.
package main

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"lintel/capture/wire"
)

func main() {
	var job wire.Job
	orders := bufio.NewReader(os.Stdin)
	if len(os.Args) > 1 || term.IsTerminal(int(os.Stdin.Fd())) || gob.NewDecoder(orders).Decode(&job) != nil {
		fmt.Fprintln(os.Stderr, "lintel-capture is started by lintel, and has no use on its own; see lintel --help")
		os.Exit(2)
	}
	out := newOutput(orders, job)
	out.finish(run(job, out))
}

// run returns nil only at the end of a clip.
func run(job wire.Job, out *output) error {
	if job.Version != wire.Version {
		return &wire.Fault{Cause: "lintel and lintel-capture are of different versions; install both again"}
	}
	switch job.Kind {
	case wire.Clip:
		return readClip(job.Target, out)
	case wire.Loop:
		return loopClip(job.Target, out)
	case wire.Device:
		return readDevice(job.Target, out)
	case wire.Pipeline:
		return readPipeline(job.Target, out)
	case wire.CSI:
		return readSensor(job.Target, out)
	case wire.RTSP:
		return readRTSP(context.Background(), job, out)
	case wire.HTTP:
		return readMJPEG(context.Background(), job, out)
	}
	return errors.New("unknown kind of source")
}
