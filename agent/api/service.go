// Package api holds each operation on a data folder once. The database admits
// one process, so a command has the running daemon do the operation, over a
// Unix socket, or else does it in its own process.
package api

import (
	"errors"
	"log/slog"

	"lintel/agent/config"
	"lintel/agent/gallery"
	"lintel/agent/journal"
	"lintel/store"
)

// Service is an open data folder.
type Service struct {
	Gallery *gallery.Gallery
	Journal *journal.Log
	// Damage says which part of the gallery could not be read, if any.
	Damage error
	// Daemon tells what is running. It is nil in a command's own process.
	Daemon func() DaemonStatus

	people *store.People
	events *store.Journal
}

// openService fails with store.ErrLocked if another process has the folder.
func openService(c config.Config, log *slog.Logger) (_ *Service, err error) {
	s, dir := &Service{}, string(c.DataDir)
	if s.people, err = store.OpenPeople(dir); err != nil {
		return nil, err
	}
	if s.events, err = store.OpenJournal(dir); err != nil {
		return nil, errors.Join(err, s.people.Close())
	}
	// A damaged record locks out its own person, and nobody else.
	if s.Gallery, err = gallery.Load(s.people, c.Recognition.Security); errors.Is(err, store.ErrDamaged) {
		s.Damage, err = err, nil
		log.Warn("part of the gallery cannot be read", "error", s.Damage)
	}
	if err == nil {
		s.Journal, err = journal.New(s.events, s.people, c.Device, log)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close lets go of the folder.
func (s *Service) Close() error { return errors.Join(s.events.Close(), s.people.Close()) }
