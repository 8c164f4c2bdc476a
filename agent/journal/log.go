// Package journal is the events' way out. An event is at once in memory for
// the publisher and followers, and reaches the disk behind their backs.
package journal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"lintel/agent/event"
	"lintel/store"
)

// The faults that the log reports in health events.
const (
	// FaultJournal lasts while the journal cannot be written.
	FaultJournal = "journal"
	// FaultGap marks a place where events may be missing. It has no end.
	FaultGap = "gap"
)

// memoryLimit is how many events may wait for the disk.
const memoryLimit = 16384

// Names gives the names of the people who are still enrolled.
type Names interface {
	Name(id string) (string, bool)
}

// disk is what the log needs of store.Journal.
type disk interface {
	Saved() (store.Saved, error)
	SetRunning(running bool) (was bool, err error)
	Write(records []store.Record, state []byte) (store.Pruning, error)
	Renewed() <-chan struct{}
	Scan(store.Scan) (records []store.Record, next uint64, err error)
	Verify(ctx context.Context, seal string, see func(store.Record)) (store.Report, error)
}

// state is saved with every write.
type state struct {
	// Running is still set after a stop that was not clean.
	Running bool `json:"running"`
	// Settled is the events that were delivered, or are known to be lost.
	Settled spans `json:"settled"`
}

// Log takes events and hands them on. It is safe for concurrent use.
type Log struct {
	disk   disk
	names  Names
	device string
	log    *slog.Logger
	// boot names this run, whose events are those after start.
	boot  string
	start uint64
	begin sync.Once

	appended, settled chan struct{} // wake Run
	writing           sync.Mutex    // held through a write; taken before mu
	failing           bool          // guarded by writing

	mu      sync.Mutex // never held while the disk is used
	memory  []entry    // an unbroken run up to last: what is fresh or unwritten
	last    uint64
	written uint64
	state   state
	dirty   bool          // state differs from the disk's
	stopped bool          // Run has ended
	grown   chan struct{} // closed and replaced when last rises
}

// New returns the log that j holds. It writes nothing.
func New(j *store.Journal, names Names, device string, log *slog.Logger) (*Log, error) {
	j.Summarise = summarise
	return newLog(j, names, device, log)
}

func newLog(d disk, names Names, device string, log *slog.Logger) (*Log, error) {
	saved, err := d.Saved()
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	if log == nil {
		log = slog.Default()
	}
	l := &Log{
		disk: d, names: names, device: device, log: log,
		boot: strings.ToLower(rand.Text()[:8]), start: saved.Last, last: saved.Last, written: saved.Last,
		appended: make(chan struct{}, 1), settled: make(chan struct{}, 1), grown: make(chan struct{}),
	}
	if len(saved.State) > 0 {
		if err := json.Unmarshal(saved.State, &l.state); err != nil {
			return nil, fmt.Errorf("read the journal's state: %w", err)
		}
	}
	// An event that was delivered and never written leaves its number to another.
	l.state.Settled = l.state.Settled.upTo(saved.Last)
	for _, b := range saved.Breaks {
		l.gap(b.String())
	}
	return l, nil
}

// Append adds an event. It waits for neither disk nor network, except that a
// straggler after the end of Run is written on the spot rather than lost.
func (l *Log) Append(e event.Event) {
	if stopped := l.add(e); stopped {
		l.flushOrMark()
	}
}

// Lost records a gap for something other than an event that could not be
// journalled. It may wait for the disk.
func (l *Log) Lost(reason string) {
	l.gap(reason)
	l.flushOrMark()
}

// flushOrMark writes what waits, or else has the next start record a gap.
func (l *Log) flushOrMark() {
	if err := l.Flush(); err != nil {
		_, markErr := l.disk.SetRunning(true)
		l.log.Error("an event may be lost", "error", errors.Join(err, markErr))
	}
}

func (l *Log) add(e event.Event) (stopped bool) {
	e.Boot = l.boot
	en, err := newEntry(e, time.Now())
	if err != nil {
		return l.gap(fmt.Sprintf("a %s event could not be encoded: %v", e.Type, err))
	}
	l.mu.Lock()
	l.last++
	en.Seq = l.last
	l.memory = append(l.memory, en)
	lost := l.shed()
	close(l.grown)
	l.grown = make(chan struct{})
	stopped = l.stopped
	l.mu.Unlock()

	wake(l.appended)
	if lost.Last > lost.After {
		l.gap(fmt.Sprintf("events %d to %d were dropped from memory before the journal could be written", lost.After+1, lost.Last))
	}
	return stopped
}

// shed keeps memory within its limit, and returns all the unwritten events that
// are gone, as an earlier gap may be among them. It frees a good part at once, so
// that one gap stands for many events.
func (l *Log) shed() (lost span) {
	if len(l.memory) <= memoryLimit {
		return span{}
	}
	l.memory = slices.Delete(l.memory, 0, memoryLimit/16)
	return span{l.written, l.beforeMemory()}
}

// memoryAfter is the entries in memory that follow seq.
func (l *Log) memoryAfter(seq uint64) []entry {
	return l.memory[uint64(len(l.memory))-min(l.last-seq, uint64(len(l.memory))):]
}

// beforeMemory is the last sequence number that only the disk can hold.
func (l *Log) beforeMemory() uint64 { return l.last - uint64(len(l.memory)) }

func (l *Log) gap(reason string) (stopped bool) { return l.health(FaultGap, true, reason) }

func (l *Log) health(fault string, active bool, reason string) (stopped bool) {
	if active {
		l.log.Warn(reason, "fault", fault)
	} else {
		l.log.Info(reason, "fault", fault)
	}
	return l.add(healthEvent(l.device, fault, active, reason))
}

func healthEvent(device, fault string, active bool, reason string) event.Event {
	e := event.New(event.Health, device, time.Now())
	e.Fault, e.Reason = &event.Fault{Fault: fault, Active: active}, reason
	return e
}

func recordsOf(entries []entry) []store.Record {
	records := make([]store.Record, len(entries))
	for i, en := range entries {
		records[i] = en.Record
	}
	return records
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
