package api

import (
	"context"
	"errors"
	"fmt"
	"net"

	"golang.org/x/sys/unix"
)

// spareSocket serves a data folder in which no socket can be made, as it is full
// or read-only. It has no file, and so no mode: each end checks the other's user.
type spareSocket struct {
	name  string
	owner uint32
}

func spareSocketOf(dir string) (spareSocket, error) {
	var folder unix.Stat_t
	err := unix.Stat(dir, &folder)
	return spareSocket{fmt.Sprintf("@lintel-%d-%d", folder.Dev, folder.Ino), folder.Uid}, err
}

// admits is true of root and the folder's owner, and closes on anyone else.
func (s spareSocket) admits(conn net.Conn) bool {
	uid, known := peerUser(conn)
	ok := known && (uid == 0 || uid == s.owner)
	if !ok {
		conn.Close()
	}
	return ok
}

// listenSpare is for when making the folder's own socket has failed with cause.
func listenSpare(dir string, cause error) (net.Listener, error) {
	s, err := spareSocketOf(dir)
	if err != nil || !errors.Is(cause, unix.EROFS) && !errors.Is(cause, unix.ENOSPC) {
		return nil, cause
	}
	listener, err := net.Listen("unix", s.name)
	return spareListener{listener, s}, err
}

type spareListener struct {
	net.Listener
	spareSocket
}

func (l spareListener) Accept() (net.Conn, error) {
	for {
		if conn, err := l.Listener.Accept(); err != nil || l.admits(conn) {
			return conn, err
		}
	}
}

func dialSpare(ctx context.Context, dir string) (net.Conn, error) {
	if s, err := spareSocketOf(dir); err == nil {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", s.name); err == nil && s.admits(conn) {
			return conn, nil
		}
	}
	return nil, ErrNoDaemon
}
