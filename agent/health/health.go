// Package health keeps the faults that are going on, and announces each one's
// beginning and end.
package health

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"lintel/agent/event"
)

// Part is something that can fail.
type Part struct {
	Name   string `json:"fault"`
	Camera string `json:"camera,omitempty"`
	Door   string `json:"door,omitempty"`
}

// Fault is a part that is failing.
type Fault struct {
	Part
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

// Board collects the state of every part.
type Board struct {
	device  string
	publish func(event.Event)
	log     *slog.Logger

	mu     sync.Mutex
	faults []Fault
	// stopping is set once parts fall silent because they are being stopped.
	stopping bool
}

// NewBoard returns a board with no faults.
func NewBoard(device string, publish func(event.Event), log *slog.Logger) *Board {
	return &Board{device: device, publish: publish, log: log}
}

// Reporter returns the function by which a part tells its state: its fault, or
// nil when it works. Only a change is announced.
func (b *Board) Reporter(part Part) func(error) {
	log := b.log.With("part", part.Name)
	if part.Camera != "" {
		log = log.With("camera", part.Camera)
	}
	if part.Door != "" {
		log = log.With("door", part.Door)
	}
	return func(err error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		i := slices.IndexFunc(b.faults, func(f Fault) bool { return f.Part == part })
		switch {
		case err == nil && (i < 0 || b.stopping), err != nil && i >= 0 && b.faults[i].Reason == err.Error():
			return
		case err == nil:
			b.faults = slices.Delete(b.faults, i, i+1)
		case i >= 0:
			b.faults[i].Reason = err.Error()
		default:
			b.faults = append(b.faults, Fault{part, err.Error(), time.Now()})
		}

		e := event.New(event.Health, b.device, time.Now())
		e.Camera, e.Door, e.Fault = part.Camera, part.Door, &event.Fault{Fault: part.Name, Active: err != nil}
		if err != nil {
			e.Reason = err.Error()
			log.Warn("fault", "reason", e.Reason)
		} else {
			log.Info("fault ended")
		}
		b.publish(e)
	}
}

// Stopping says that the daemon is about to stop. No fault ends after that: a part
// that is let go has not been mended.
func (b *Board) Stopping() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopping = true
}

// Faults lists what is failing now, the oldest first.
func (b *Board) Faults() []Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]Fault{}, b.faults...)
}

// ServeHTTP answers a monitor. It needs no sign-in, so it tells nothing but
// whether all is well.
func (b *Board) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if len(b.Faults()) > 0 {
		http.Error(w, "fault", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
