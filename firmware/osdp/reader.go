// Package osdp makes Lintel a card reader on a site's panel, over RS-485, with
// the Open Supervised Device Protocol (IEC 60839-11-5).
package osdp

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"sync"
	"time"

	"go.bug.st/serial"

	"lintel/firmware/wiegand"
)

const (
	tickEvery   = 100 * time.Millisecond
	reopenEvery = time.Second
)

var errStopped = errors.New("the reader is not running")

// Options are what a reader needs besides its settings.
type Options struct {
	// Name tells this reader from others. Its serial number is made from it.
	Name string
	// File keeps the key, address and speed that the panel sets.
	File string
	// Report is told, again and again, the link's fault, or nil while it works.
	Report func(error)
	Log    *slog.Logger
}

// Reader is one reader on one bus.
type Reader struct {
	settings Settings
	options  Options

	mu     sync.Mutex
	device device
	down   error // why the port is not being served
}

// New returns a reader for settings that have passed Check.
func New(settings Settings, options Options) *Reader {
	r := &Reader{settings: settings, options: options, down: errStopped}
	r.device = device{serial: crc32.ChecksumIEEE([]byte(options.Name)), mayCommission: settings.Commissioning, save: r.save}
	return r
}

// Send offers a card to the panel and waits for its verdict. An error means
// that the panel is not known to have the card, which will not be sent later.
func (r *Reader) Send(ctx context.Context, held wiegand.Framer) (Verdict, error) {
	frame, err := held.Frame(r.settings.format())
	if err != nil {
		return Unknown, err
	}
	c := newCard(frame, time.Now())
	if err := r.offer(c); err != nil {
		return Unknown, fmt.Errorf("the card was dropped: %w", err)
	}
	select {
	case o := <-c.done:
		return o.verdict, o.err
	case <-ctx.Done():
		r.mu.Lock()
		defer r.mu.Unlock()
		r.device.withdraw(c)
		return Unknown, ctx.Err()
	}
}

func (r *Reader) offer(c *card) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down != nil {
		return r.down
	}
	return r.device.offer(c)
}

// SetTamper tells the panel whether the housing is open.
func (r *Reader) SetTamper(open bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.device.tamper != open {
		r.device.tamper, r.device.statusDue = open, true
	}
}

// Run answers the panel until ctx ends. It outlasts any fault.
func (r *Reader) Run(ctx context.Context) {
	for ctx.Err() == nil {
		err := r.serve(ctx)
		r.mu.Lock()
		r.down = err
		r.device.reset()
		r.mu.Unlock()
		if ctx.Err() == nil {
			r.options.Report(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(reopenEvery):
		}
	}
}

// serve opens the port and answers on it, and returns why it stopped.
func (r *Reader) serve(ctx context.Context) error {
	id, err := memory{r.options.File, r.settings}.load()
	if err != nil {
		return err
	}
	port, err := serial.Open(r.settings.Port, &serial.Mode{BaudRate: id.Baud})
	if err != nil {
		return fmt.Errorf("cannot open %s: %w; see that the adapter is plugged in and free, and that Lintel's user is in the group dialout", r.settings.Port, err)
	}
	defer port.Close()
	r.mu.Lock()
	r.device.identity, r.device.trusted, r.down = id, time.Time{}, nil
	r.mu.Unlock()

	if err := r.converse(ctx, port, id.Baud); err != nil {
		return fmt.Errorf("lost %s: %w; see that the adapter is plugged in", r.settings.Port, err)
	}
	return errStopped
}

func (r *Reader) converse(ctx context.Context, port serial.Port, baud int) error {
	if err := port.SetReadTimeout(tickEvery); err != nil {
		return err
	}
	opened, chunk := time.Now(), make([]byte, 4096)
	for ctx.Err() == nil {
		n, err := port.Read(chunk)
		if err != nil {
			return err
		}
		r.mu.Lock()
		now := time.Now()
		reply, nextBaud := r.device.receive(chunk[:n], now), r.device.Baud
		known, fault := r.device.health(opened, now)
		r.mu.Unlock()

		if len(reply) > 0 {
			// The panel needs the time of two characters to let go of the line.
			time.Sleep(20 * time.Second / time.Duration(baud))
			if _, err := port.Write(reply); err != nil {
				return err
			}
		}
		if nextBaud != baud {
			baud = nextBaud
			if err := errors.Join(port.Drain(), port.SetMode(&serial.Mode{BaudRate: baud})); err != nil {
				return err
			}
		}
		if known {
			r.options.Report(fault)
		}
	}
	return nil
}

func (r *Reader) save(id identity) error {
	if err := (memory{r.options.File, r.settings}).save(id); err != nil {
		r.options.Log.Warn("the panel's change was refused", "reason", err)
		return err
	}
	if id.line == r.device.line {
		r.options.Log.Info("the panel set the reader's key", "port", r.settings.Port)
	} else {
		r.options.Log.Info("the panel moved the reader", "port", r.settings.Port, "address", id.Address, "baud", id.Baud)
	}
	return nil
}
