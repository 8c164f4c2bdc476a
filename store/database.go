// Package store keeps people and the event journal on disk, in two bbolt files.
package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"

	"lintel/store/durable"
	"lintel/store/keyring"
	"lintel/store/pages"
)

var (
	// ErrLocked means that another process holds the data folder.
	ErrLocked = errors.New("another Lintel process is using the data folder")
	// ErrNotFound means that there is no such person, template or crop.
	ErrNotFound = keyring.ErrNotFound
	// ErrDamaged means that a file does not hold what was written to it.
	ErrDamaged = errors.New("damaged")
	// ErrNewer means that a later release of Lintel wrote the file.
	ErrNewer = errors.New("written by a newer Lintel")
	// ErrKeys means that a key file is missing, or is not the database's own.
	ErrKeys = keyring.ErrUnusable
)

const (
	formatVersion = 1
	// smallFile is the size up to which every page is read on opening.
	smallFile = 32 << 20
	lockWait  = 150 * time.Millisecond
)

var (
	metaBucket = []byte("meta")
	versionKey = []byte("version")
)

// database is a bbolt file that has a format version, and that answers damage
// with an error where bbolt would panic.
type database struct {
	path string
	// aside, if set, is where the file goes once damage stops its use.
	aside string
	// checked says that its pages have just been walked, and inMemory that handle is a stand-in for the file.
	checked, inMemory bool

	bolt   *bolt.DB
	handle *os.File
	file   fs.FileInfo
	// readOnly says why it cannot be written.
	readOnly error
	// stuck holds the damage that has left bbolt's locks taken for good.
	stuck atomic.Pointer[error]

	// unborn holds the setUp of a file that there has been no room to create.
	unborn atomic.Pointer[func(*bolt.Tx) error]
	birth  sync.Mutex
	swept  atomic.Int64
}

// startWhenThereIsRoom is start, except that on a full disk the database reads
// as empty, and each update tries again to create it.
func (d *database) startWhenThereIsRoom(setUp func(*bolt.Tx) error) error {
	err := d.start(setUp)
	if err != nil && !durable.Exists(d.path) && durable.Exists(filepath.Dir(d.path)) {
		d.unborn.Store(&setUp)
		return nil
	}
	return err
}

func (d *database) ensureBorn() error {
	d.birth.Lock()
	defer d.birth.Unlock()
	if setUp := d.unborn.Load(); setUp != nil {
		if err := d.start(*setUp); err != nil {
			return err
		}
		d.unborn.Store(nil)
	}
	return nil
}

// displaced reports whether the path has ceased to lead to the open file.
func (d *database) displaced() bool {
	info, err := os.Stat(d.path)
	return d.unborn.Load() == nil && (err != nil || !os.SameFile(info, d.file))
}

// start opens the file, first creating it with setUp if it is absent.
func (d *database) start(setUp func(*bolt.Tx) error) error {
	if err := durable.CreateOnce(d.path, func(temp string) error { return createDatabase(temp, setUp) }); err != nil {
		return fmt.Errorf("create %s: %w", d.path, err)
	}
	return d.open()
}

func createDatabase(path string, setUp func(*bolt.Tx) error) error {
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	return errors.Join(db.Update(func(tx *bolt.Tx) error {
		if err := putFormat(tx, formatVersion); err != nil {
			return err
		}
		return setUp(tx)
	}), db.Close())
}

// putFormat writes the number twice, so that damage does not pass for a later release.
func putFormat(tx *bolt.Tx, version uint64) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	return meta.Put(versionKey, bytes.Repeat(number(version), 2))
}

func checkFormat(path string, stored []byte) error {
	if len(stored) != 16 || !bytes.Equal(stored[:8], stored[8:]) {
		return errors.New("it has no format version")
	}
	return refuseNewer(path, binary.BigEndian.Uint64(stored))
}

func refuseNewer(path string, version uint64) error {
	if version > formatVersion {
		return fmt.Errorf("%s was %w (format %d, and this release reads %d); upgrade Lintel", path, ErrNewer, version, formatVersion)
	}
	return nil
}

func (d *database) open() (err error) {
	if !d.inMemory {
		d.readOnly = nil
		if d.handle, err = os.OpenFile(d.path, os.O_RDWR, 0); errors.Is(err, syscall.EROFS) {
			d.readOnly = err
			d.handle, err = os.Open(d.path)
		}
		if err != nil {
			return err
		}
	}
	if d.file, err = d.handle.Stat(); err == nil && !d.checked {
		err = d.check()
	}
	if err != nil {
		return errors.Join(err, d.handle.Close())
	}
	options := &bolt.Options{
		Timeout: lockWait, ReadOnly: d.readOnly != nil,
		OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return d.handle, nil },
	}
	if d.file.Size() > smallFile {
		// Mapping anew waits for every reader, and a snapshot or a backup reads for long.
		options.InitialMmapSize = 2 * int(d.file.Size())
	}
	err = d.guard(func() (err error) {
		d.bolt, err = bolt.Open(d.path, 0, options)
		return err
	})
	switch {
	case err == nil:
		return nil // Here a later format converts what it finds.
	case errors.Is(err, ErrDamaged):
		// After a panic bbolt's mapping would keep the lock alive.
		return errors.Join(err, d.unlock(), d.handle.Close())
	case errors.As(err, new(syscall.Errno)):
		return fmt.Errorf("open %s: %w", d.path, err)
	}
	return d.damaged(err)
}

// check takes the lock, and walks the pages before bbolt does.
func (d *database) check() error {
	for began := time.Now(); syscall.Flock(int(d.handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; time.Sleep(lockWait / 5) {
		if time.Since(began) > lockWait {
			return fmt.Errorf("%s: %w", d.path, ErrLocked)
		}
	}
	var format []byte
	walk := pages.Walk{
		Skim: func(string) bool { return d.file.Size() > smallFile },
		See: func(bucket string, key, value []byte) error {
			if bucket == string(metaBucket) && bytes.Equal(key, versionKey) {
				format = bytes.Clone(value)
			}
			return nil
		},
	}
	fault := walk.File(d.handle, durable.StampOf(d.path).Size)
	err := checkFormat(d.path, format)
	if err == nil && fault == nil || errors.Is(err, ErrNewer) {
		return err
	}
	return d.damaged(cmp.Or(fault, err))
}

func (d *database) unlock() error { return syscall.Flock(int(d.handle.Fd()), syscall.LOCK_UN) }

// abandon lets go of a file without waiting for its readers, or for locks that a panic has left taken.
func (d *database) abandon() {
	_ = d.unlock()
	if d.stuck.Load() == nil {
		go d.guard(d.bolt.Close) //nolint:errcheck // it is being replaced
	}
}

// transact is bbolt's View or Update, with an error where that would panic or hang.
func (d *database) transact(in func(*bolt.DB, func(*bolt.Tx) error) error, fn func(*bolt.Tx) error) error {
	if stuck := d.stuck.Load(); stuck != nil {
		return *stuck
	}
	var began *bolt.Tx
	err := d.guard(func() error { return in(d.bolt, func(tx *bolt.Tx) error { began = tx; return fn(tx) }) })
	if errors.Is(err, ErrDamaged) && (began == nil || began.DB() != nil) {
		d.stuck.Store(&err)
	}
	return err
}

func (d *database) view(fn func(*bolt.Tx) error) error {
	if d.unborn.Load() != nil {
		return nil
	}
	return d.transact((*bolt.DB).View, fn)
}

func (d *database) update(fn func(*bolt.Tx) error) error {
	if err := d.ensureBorn(); err != nil {
		return err
	}
	if d.readOnly != nil {
		return fmt.Errorf("%w; restart Lintel once the disk can be written", d.readOnly)
	}
	err := d.transact((*bolt.DB).Update, fn)
	if errors.Is(err, ErrDamaged) && d.aside != "" && !d.displaced() {
		return errors.Join(err, d.setAside())
	}
	return err
}

// setAside leaves an open file usable.
func (d *database) setAside() error {
	if err := os.Rename(d.path, d.aside); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// viewBucket does nothing if the bucket has not been made yet.
func (d *database) viewBucket(name string, fn func(*bolt.Bucket) error) error {
	return d.view(func(tx *bolt.Tx) error {
		if b := tx.Bucket([]byte(name)); b != nil {
			return fn(b)
		}
		return nil
	})
}

func (d *database) updateBucket(name string, fn func(*bolt.Bucket) error) error {
	return d.update(func(tx *bolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists([]byte(name))
		if err != nil {
			return err
		}
		return fn(b)
	})
}

func (d *database) close() error {
	if d.unborn.Load() != nil {
		return nil
	}
	if d.stuck.Load() != nil {
		d.abandon()
		return nil
	}
	return d.bolt.Close()
}

// guard turns a panic, or a fault in the mapped file, into an error.
func (d *database) guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = d.damaged(cause)
		}
	}()
	return fn()
}

func (d *database) damaged(cause any) error { return damaged(d.path, cause) }

func damaged(path string, cause any) error {
	return fmt.Errorf("%s is %w (%v)", path, ErrDamaged, cause)
}

// number encodes n so that keys sort by value.
func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// seekBefore moves to the last number below seq. A seq of 0 stands for the end.
func seekBefore(c *bolt.Cursor, seq uint64) (key, value []byte) {
	if key, _ = c.Seek(number(seq)); seq == 0 || key == nil {
		return c.Last()
	}
	return c.Prev()
}
