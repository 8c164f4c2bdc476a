// Package store keeps people and the event journal on disk, in two bbolt files.
package store

import (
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
	bolterrors "go.etcd.io/bbolt/errors"

	"lintel/store/durable"
)

var (
	// ErrLocked means that another process holds the data folder.
	ErrLocked = errors.New("another Lintel process is using the data folder")
	// ErrNotFound means that there is no such person, template or crop.
	ErrNotFound = errors.New("not found")
	// ErrDamaged means that a file does not hold what was written to it.
	ErrDamaged = errors.New("damaged")
	// ErrNewer means that a later release of Lintel wrote the file.
	ErrNewer = errors.New("written by a newer Lintel")
	// ErrKeys means that a key file is missing, or is not the database's own.
	ErrKeys = errors.New("the gallery cannot be decrypted")
)

const (
	formatVersion = 1
	lockWait      = 150 * time.Millisecond
)

var (
	metaBucket = []byte("meta")
	versionKey = []byte("version")
)

// database is a bbolt file that has a format version, and that answers damage
// with an error where bbolt would panic.
type database struct {
	path string
	// aside is where the file goes once damage stops its use. Without it the
	// file stays, for its owner to restore.
	aside string
	bolt  *bolt.DB
	file  fs.FileInfo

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
	if err := d.open(); err != nil {
		return err
	}
	if err := d.guard(func() error { return d.bolt.View(d.checkFormat) }); err != nil {
		return errors.Join(err, d.bolt.Close())
	}
	return nil
}

func createDatabase(path string, setUp func(*bolt.Tx) error) error {
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	return errors.Join(db.Update(func(tx *bolt.Tx) error {
		meta, err := tx.CreateBucket(metaBucket)
		if err != nil {
			return err
		}
		return errors.Join(meta.Put(versionKey, number(formatVersion)), setUp(tx))
	}), db.Close())
}

func (d *database) open() error {
	file, err := os.OpenFile(d.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if d.file, err = file.Stat(); err != nil || d.file.Size() == 0 {
		// bbolt would take an empty file for a new database.
		return errors.Join(d.damaged("it is empty"), err, file.Close())
	}
	err = d.guard(func() (err error) {
		d.bolt, err = bolt.Open(d.path, 0, &bolt.Options{
			Timeout:  lockWait,
			OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return file, nil },
		})
		return err
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrDamaged):
		// After a panic bbolt's mapping would keep the lock alive.
		return errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close())
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("%s: %w", d.path, ErrLocked)
	case errors.As(err, new(syscall.Errno)):
		return fmt.Errorf("open %s: %w", d.path, err)
	}
	return d.damaged(err)
}

func (d *database) checkFormat(tx *bolt.Tx) error {
	info, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return d.damaged("its end is missing")
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil || len(meta.Get(versionKey)) != 8 {
		return d.damaged("it has no format version")
	}
	if version := binary.BigEndian.Uint64(meta.Get(versionKey)); version > formatVersion {
		return fmt.Errorf("%s was %w (format %d, and this release reads %d); upgrade Lintel", d.path, ErrNewer, version, formatVersion)
	}
	return nil
}

func (d *database) view(fn func(*bolt.Tx) error) error {
	if d.unborn.Load() != nil {
		return nil
	}
	return d.guard(func() error { return d.bolt.View(fn) })
}

func (d *database) update(fn func(*bolt.Tx) error) error {
	if err := d.ensureBorn(); err != nil {
		return err
	}
	err := d.guard(func() error { return d.bolt.Update(fn) })
	if errors.Is(err, ErrDamaged) && d.aside != "" {
		// It would fail in the same way after every restart.
		return errors.Join(fmt.Errorf("%w; restart Lintel to begin a new one", err), d.setAside())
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

func (d *database) damaged(cause any) error {
	err := fmt.Errorf("%s is %w (%v)", d.path, ErrDamaged, cause)
	if d.aside == "" {
		err = fmt.Errorf("%w; restore it from a backup, or move it away to start afresh", err)
	}
	return err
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
