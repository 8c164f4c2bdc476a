package durable

import "golang.org/x/sys/unix"

// Stamp changes when anyone writes, replaces or removes a file.
type Stamp struct {
	Size     int64
	inode    uint64
	modified unix.Timespec
}

// StampOf is zero for a file that is not there.
func StampOf(path string) Stamp {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return Stamp{}
	}
	return Stamp{s.Size, s.Ino, s.Mtim}
}
