package store

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

const (
	journalFile = "journal.db"
	// DamagedJournalFile is the name of the last journal that was set aside.
	DamagedJournalFile = journalFile + ".damaged"
	// DefaultJournalLimit is how many events a journal keeps.
	DefaultJournalLimit = 500_000
	// maxNotes bounds the findings that the head keeps.
	maxNotes = 16
)

var headKey = []byte("head")

// Record is one event of the journal. Its data is not encrypted, so it must
// hold no name.
type Record struct {
	Seq  uint64
	Data []byte
	// Minor records give way first when the journal is full.
	Minor bool
}

// head is signed and saved with every write.
type head struct {
	Writes uint64            `json:"writes"`
	Chains [chainCount]chain `json:"chains"`
	// Follows is the head that the mark held when this one was written.
	Follows []byte `json:"follows"`
	// Notes are findings whose evidence is gone, and Untold is how many of the
	// last ones no event has yet reported.
	Notes  []Finding `json:"notes,omitempty"`
	Untold int       `json:"untold,omitempty"`
	State  []byte    `json:"state"`

	tag []byte
}

func (h *head) last() uint64 { return max(h.Chains[mainChain].Tip.Seq, h.Chains[minorChain].Tip.Seq) }

func (h *head) note(f Finding) {
	if f.Found.IsZero() {
		f.Found = time.Now().UTC()
	}
	h.Notes = append(h.Notes, f)
	h.Notes = h.Notes[max(0, len(h.Notes)-maxNotes):]
}

func (h *head) save(tx *bolt.Tx, s signer) error {
	stored, err := s.signJSON(headKey, h)
	h.tag = stored[:tagSize]
	return errors.Join(err, tx.Bucket(metaBucket).Put(headKey, stored))
}

// Journal is a bounded row of records in order of sequence, chained by a keyed
// hash, and a small state that is saved along with them. It is safe for
// concurrent use.
type Journal struct {
	// Limit is how many records are kept. Set it before the first Write.
	Limit uint64
	// Summarise, if set by then, describes some records' data for Scan.MayFit.
	Summarise func(data [][]byte) []byte

	// db is replaced, under mu, when its file is.
	db       atomic.Pointer[database]
	dir      string
	key      []byte
	markPath string
	renewed  chan struct{}
	writes   atomic.Uint64 // no head on the disk may count fewer

	mu      sync.Mutex // held through a write
	mark    mark
	marked  time.Time
	closed  bool
	written head      // by this process
	unsaved []Finding // made on opening or renewing
	breaks  []Finding // made on renewing, for Write to return
}

// OpenJournal opens the journal in the data folder dir, which it creates if need
// be. Lost history must not keep a door shut, so one that is too damaged to use
// is set aside, and one that there is no room to create is empty until there is.
func OpenJournal(dir string) (*Journal, error) {
	key, used, err := journalKey(dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{Limit: DefaultJournalLimit, dir: dir, key: key, markPath: filepath.Join(dir, keysFolder, markFile), renewed: make(chan struct{}, 1)}
	if err := j.attach(used); err != nil {
		return nil, err
	}
	return j, nil
}

// attach takes up whatever bears the journal's name. used is as for checkMark.
func (j *Journal) attach(used bool) error {
	db := &database{path: filepath.Join(j.dir, journalFile), aside: filepath.Join(j.dir, DamagedJournalFile)}
	h, err := j.open(db)
	if errors.Is(err, ErrDamaged) {
		db = &database{path: db.path, aside: db.aside}
		if err = db.setAside(); err == nil {
			h, err = j.open(db)
		} else if errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC) {
			db.unborn.Store(new(j.setUp))
			h, err = head{}, nil
		}
	}
	if err != nil {
		return err
	}
	j.written = head{}
	j.writes.Store(h.Writes)
	j.db.Store(db)
	j.checkMark(h, used)
	return nil
}

// renew lets go of a file that has been set aside, deleted or replaced: what is
// written to it would be lost. The caller holds mu.
func (j *Journal) renew() (renewed bool, err error) {
	old := j.db.Load()
	if j.closed || !old.displaced() {
		return false, nil
	}
	j.markHead()
	told := len(j.unsaved)
	if err := j.attach(true); err != nil {
		return false, err
	}
	old.abandon()
	j.breaks = append(j.breaks, j.unsaved[told:]...)
	select {
	case j.renewed <- struct{}{}:
	default:
	}
	return true, nil
}

// Renewed is ready when the next Write may have Breaks to tell of.
func (j *Journal) Renewed() <-chan struct{} { return j.renewed }

// update goes on in a new journal if it finds this one damaged or gone. The caller holds mu.
func (j *Journal) update(fn func(*bolt.Tx) error) error {
	if _, err := j.renew(); err != nil {
		return err
	}
	err := j.db.Load().update(fn)
	if errors.Is(err, ErrDamaged) {
		if renewed, _ := j.renew(); renewed {
			return j.db.Load().update(fn)
		}
	}
	return err
}

func (j *Journal) setUp(tx *bolt.Tx) error { return new(head).save(tx, newSigner(j.key)) }

func (j *Journal) open(db *database) (h head, err error) {
	if err := db.startWhenThereIsRoom(j.setUp); err != nil {
		return h, err
	}
	if h, err = j.headOf(db, 0); err != nil {
		return h, errors.Join(err, db.close())
	}
	return h, nil
}

func (j *Journal) head() (head, error) { return j.headOf(j.db.Load(), j.writes.Load()) }

func (j *Journal) headOf(db *database, leastWrites uint64) (h head, err error) {
	err = db.view(func(tx *bolt.Tx) (err error) {
		h, err = j.readHead(tx, leastWrites)
		return err
	})
	return h, err
}

func (j *Journal) readHead(tx *bolt.Tx, leastWrites uint64) (h head, err error) {
	stored := tx.Bucket(metaBucket).Get(headKey)
	if !newSigner(j.key).openJSON(headKey, stored, &h) {
		return h, damaged(tx.DB().Path(), "its head was altered, or written under another master key")
	}
	if h.Writes < leastWrites {
		return h, damaged(tx.DB().Path(), "it has gone back to an earlier state")
	}
	h.tag = bytes.Clone(stored[:tagSize])
	return h, nil
}

func (j *Journal) found(message string) {
	j.unsaved = append(j.unsaved, Finding{Problem: Replaced, Of: mainChain.subject(), Message: message, Found: time.Now().UTC()})
}

// Close releases the file.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.markHead()
	j.closed = true
	return j.db.Load().close()
}

// Saved is where a journal left off.
type Saved struct {
	// Last is the highest sequence number that is known to have been used.
	Last  uint64
	State []byte
	// Breaks says how the journal was lost or replaced since the last Write.
	Breaks []Finding
}

// Saved returns where the journal left off.
func (j *Journal) Saved() (Saved, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	h, err := j.head()
	return Saved{max(h.last(), j.mark.Last), h.State, slices.Concat(h.Notes[max(0, len(h.Notes)-h.Untold):], j.unsaved)}, err
}

// Pruning is what a write deleted to make room, or found gone.
type Pruning struct {
	Deleted []uint64
	// Floor is a number up to which no record is left.
	Floor uint64
	// Breaks says how the whole journal was lost or replaced since the Write before.
	Breaks []Finding
}

// Write saves the state and appends records, whose numbers must rise, all or nothing.
func (j *Journal) Write(records []Record, state []byte) (p Pruning, err error) {
	err = j.change(false, func(w *change) (err error) {
		for _, r := range records {
			id := mainChain
			if r.Minor {
				id = minorChain
			}
			// A write that reported failure may have reached the disk all the same.
			if r.Seq > w.last() {
				err = errors.Join(err, w.endStretch(id, r.Seq, j.Summarise), w.add(id, r.Seq, r.Data))
			}
		}
		w.State, w.Untold = state, 0
		if err == nil {
			p, err = w.makeRoom(j.Limit)
		}
		return err
	})
	if err == nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		p.Breaks, j.breaks = j.breaks, nil
	}
	return p, err
}

// change does a write. The mark follows it if that is urgent, or due.
func (j *Journal) change(urgent bool, do func(*change) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	w := &change{signer: newSigner(j.key)}
	err := j.update(func(tx *bolt.Tx) (err error) {
		if w.head, err = j.readHead(tx, j.writes.Load()); err != nil {
			return err
		}
		w.tx, w.Writes, w.Follows, w.Untold = tx, w.Writes+1, j.mark.Head, w.Untold+len(j.unsaved)
		for _, f := range j.unsaved {
			w.note(f)
		}
		if err := do(w); err != nil {
			return err
		}
		return w.save(tx, w.signer)
	})
	if err != nil {
		return err
	}
	j.written, j.unsaved = w.head, nil
	j.writes.Store(w.Writes)
	if urgent || time.Since(j.marked) >= markEvery {
		j.markHead()
	}
	return nil
}

// makeRoom lets the journal run a little over its limit, so that most writes
// touch only its end. Minor records go first, until they are down to a fifth.
func (w *change) makeRoom(limit uint64) (p Pruning, err error) {
	main, minor := &w.Chains[mainChain], &w.Chains[minorChain]
	if main.Count+minor.Count <= limit+max(2, limit/500) {
		return p, nil
	}
	excess := main.Count + minor.Count - limit
	ofMinor := min(excess, minor.Count-min(minor.Count, max(1, limit/5)))
	minorGone, minorErr := w.prune(minorChain, ofMinor)
	mainGone, mainErr := w.prune(mainChain, excess-ofMinor)
	p = Pruning{Deleted: append(minorGone, mainGone...), Floor: w.last()}
	for _, id := range eventChains {
		if bucket := id.bucket(w.tx); bucket != nil {
			if first, _ := bucket.Cursor().Seek(number(w.Chains[id].Pruned.Seq + 1)); first != nil {
				p.Floor = min(p.Floor, seqOf(first)-1)
			}
		}
	}
	return p, errors.Join(minorErr, mainErr)
}
