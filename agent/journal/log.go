// Package journal is the events' way out. An event is at once in memory for
// the publisher and followers, and reaches the disk behind their backs.
package journal

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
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
	IsReplacement() bool
	State() (last uint64, state []byte, err error)
	Write(records []store.Record, state []byte) (pruned uint64, err error)
	After(seq uint64, n int) ([]store.Record, error)
	Before(seq uint64, n int) ([]store.Record, error)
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
	return newLog(j, names, device, log)
}

func newLog(d disk, names Names, device string, log *slog.Logger) (*Log, error) {
	last, saved, err := d.State()
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	if log == nil {
		log = slog.Default()
	}
	l := &Log{
		disk: d, names: names, device: device, log: log, last: last, written: last,
		appended: make(chan struct{}, 1), settled: make(chan struct{}, 1), grown: make(chan struct{}),
	}
	if len(saved) > 0 {
		if err := json.Unmarshal(saved, &l.state); err != nil {
			return nil, fmt.Errorf("read the journal's state: %w", err)
		}
	}
	if d.IsReplacement() {
		l.gap("the journal was damaged, so a new one was begun; the old one is " + store.DamagedJournalFile)
	}
	return l, nil
}

// Append adds an event. It waits for neither disk nor network, except that a
// straggler after the end of Run is written on the spot rather than lost.
func (l *Log) Append(e event.Event) {
	if stopped := l.add(e); stopped {
		if err := l.Flush(); err != nil {
			l.log.Error("an event was lost while stopping", "error", err)
		}
	}
}

func (l *Log) add(e event.Event) (stopped bool) {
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
	if lost > 0 {
		l.gap(fmt.Sprintf("%d events were dropped from memory before the journal could be written", lost))
	}
	return stopped
}

// shed keeps memory within its limit, and counts the unwritten events that this
// cost. It frees a good part at once, so that one gap stands for many events.
func (l *Log) shed() (lost int) {
	if len(l.memory) <= memoryLimit {
		return 0
	}
	const part = memoryLimit / 16
	lost = max(0, part-(len(l.memory)-len(l.memoryAfter(l.written))))
	l.memory = slices.Delete(l.memory, 0, part)
	return lost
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
	e := event.New(event.Health, l.device, time.Now())
	e.Fault, e.Reason = &event.Fault{Fault: fault, Active: active}, reason
	return l.add(e)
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
