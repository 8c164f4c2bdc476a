package store

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// sweepWindow is how much of the file may stay mapped behind the readers.
const sweepWindow = 4 << 20

// sweep keeps a walk through the file from counting all of it as the process's
// memory. The pages stay in the kernel's cache.
type sweep struct {
	db *database
	tx *bolt.Tx
}

func (d *database) sweep(tx *bolt.Tx) sweep { return sweep{d, tx} }

// count takes note of a value that has been read.
func (s sweep) count(value []byte) { s.add(len(value)) }

// jump takes note of a read far from the last, around which the kernel maps many pages.
func (s sweep) jump() { s.add(sweepWindow / 8) }

func (s sweep) add(size int) {
	if s.db.swept.Add(int64(size)) < sweepWindow {
		return
	}
	s.db.swept.Store(0)
	// bbolt turns reading ahead off, which would cost a walk one request to the card for each page.
	for _, advice := range []uintptr{unix.MADV_DONTNEED, unix.MADV_NORMAL} {
		// The open transaction keeps the mapping where it is. Advice may go unheeded.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.tx.DB().Info().Data, uintptr(s.tx.Size()), advice)
	}
}
