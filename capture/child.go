package capture

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"

	"lintel/capture/wire"
)

// The daemon's environment may hold passwords, so the child gets only what
// the loader, the video libraries and TLS read.
var childVariable = regexp.MustCompile(`^((PATH|HOME|TMPDIR)=|(XDG|LD|GST|OPENCV|LIBCAMERA|LIBVA|SSL_CERT|QEMU)_)`)

// child is one run of lintel-capture.
type child struct {
	job     wire.Job
	options Options
	kill    context.CancelFunc
	pid     int
	orders  io.Writer
	reports *os.File
	scratch [wire.ReportSize]byte

	// output and exit may be read once ended is closed.
	ended  chan struct{}
	output tail
	exit   error
}

// startChild hands the child the preview's socket too, unless that is nil.
func startChild(ctx context.Context, job wire.Job, slots []*slot, preview *os.File, options Options) (*child, error) {
	job, err := locate(job, options.Root)
	if err != nil {
		return nil, err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reporter.Close()

	job.Version = wire.Version
	c := &child{job: job, options: options, reports: reports, ended: make(chan struct{})}
	ctx, c.kill = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, options.Program)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return !childVariable.MatchString(v) })
	cmd.Stdout, cmd.Stderr = &c.output, &c.output
	cmd.WaitDelay = time.Second
	// In a group of its own, Ctrl-C reaches the daemon alone and is no camera fault.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	cmd.ExtraFiles = []*os.File{reporter}
	for _, s := range slots {
		cmd.ExtraFiles = append(cmd.ExtraFiles, s.file)
	}
	if preview != nil {
		job.PreviewFD = wire.FirstSlotFD + len(slots)
		cmd.ExtraFiles = append(cmd.ExtraFiles, preview)
	}

	started := make(chan error)
	go c.run(cmd, started)
	if err := <-started; err != nil {
		c.stop()
		return nil, fmt.Errorf("cannot start %s; it belongs beside lintel or on PATH: %w", programName, err)
	}
	// A child that has died already shows as such in next.
	_ = gob.NewEncoder(c.orders).Encode(job)
	return c, nil
}

func (c *child) run(cmd *exec.Cmd, started chan<- error) {
	defer close(c.ended)
	// The kernel kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	if c.orders, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err == nil {
		c.pid = cmd.Process.Pid
	}
	started <- err
	if err == nil {
		c.exit = cmd.Wait()
	}
}

// giveWay lowers the priority of all the child's threads, for the rest of its life.
func (c *child) giveWay() {
	const niceness = 10
	_ = syscall.Setpriority(syscall.PRIO_PGRP, c.pid, niceness) // it may be lower already
}

// lend hands the child a slot to fill. A dead child shows in next.
func (c *child) lend(slot int) {
	c.scratch[0] = byte(slot)
	_, _ = c.orders.Write(c.scratch[:1])
}

// next waits until the slot that was lent longest ago holds a frame. After an
// error, which is io.EOF at a clip's end, the child has ended.
func (c *child) next(patience time.Duration) (wire.Report, error) {
	_ = c.reports.SetReadDeadline(time.Now().Add(patience)) // pipes have deadlines
	report, err := wire.ReadReport(c.reports, &c.scratch)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.stop()
		return report, c.explain(&wire.Fault{
			Step: wire.Stream, Cause: fmt.Sprintf("no frame came for %v%s", patience, stallAdvice(c.job.Kind)), Codec: c.job.Kind == wire.RTSP,
		})
	case err != nil:
		c.stop()
		return report, c.explain(&wire.Fault{Cause: programName + " died", Detail: fmt.Sprint(c.exit), Codec: true})
	case report.Width == 0:
		fault := new(wire.Fault)
		if gob.NewDecoder(c.reports).Decode(fault) != nil {
			fault = nil
		}
		c.stop()
		return report, c.explain(fault)
	}
	if err := wire.CheckSize(report.Width, report.Height); err != nil {
		c.stop()
		return report, err
	}
	return report, nil
}

// explain says why an ended child gave no more frames, free of secrets.
func (c *child) explain(fault *wire.Fault) error {
	scrub := scrubber(c.job)
	// Nobody can say which parts of a pipeline are secret.
	if len(c.output) > 0 && c.job.Kind != wire.Pipeline {
		c.options.Log.Debug(programName+" ended", "output", scrub.Replace(string(c.output)))
	}
	if cause := diagnose(c.job, string(c.output)); cause != "" {
		return &wire.Fault{Cause: cause}
	}
	if fault == nil {
		return io.EOF
	}
	fault.Detail = scrub.Replace(fault.Detail)
	return fault
}

// stop kills the child and waits for it. It may be called more than once.
func (c *child) stop() {
	c.kill()
	<-c.ended
	_ = c.reports.Close()
}

// checkFile refuses what no decoder need be started for.
func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("cannot open the file: %w", errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return errors.New("this is a folder or a device, not a video file")
	case info.Size() == 0:
		return errors.New("the file is empty; copy it again")
	}
	return nil
}
