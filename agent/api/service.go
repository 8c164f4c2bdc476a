// Package api holds each operation on a data folder once, with the role that it
// needs. The database admits one process, so a command has the running daemon
// do the operation, over a Unix socket, or else does it in its own process.
// Package web offers the same operations over HTTP.
package api

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/cameras"
	"lintel/agent/clock"
	"lintel/agent/config"
	"lintel/agent/crops"
	"lintel/agent/door"
	"lintel/agent/gallery"
	"lintel/agent/intake"
	"lintel/agent/journal"
	"lintel/agent/retention"
	"lintel/agent/site"
	"lintel/agent/updates"
	"lintel/face"
	"lintel/firmware/update"
	"lintel/store"
)

// Service is an open data folder.
type Service struct {
	Config    config.Config
	Gallery   *gallery.Gallery
	Journal   *journal.Log
	Crops     *crops.Keeper
	Auth      *auth.Registry
	Cameras   *cameras.List
	Access    *access.Book
	Clock     *clock.Clock
	Retention *retention.Keeper
	Fleet     *site.Member
	// Damage says which records could not be read, if any.
	Damage error

	// Daemon and Photos are nil in a command's own process, which never does the
	// operations on cameras and uploads.
	Daemon Daemon
	Photos *intake.Desk
	// Doors and Updates are nil there too.
	Doors   door.Controls
	Updates *updates.Desk

	log      *slog.Logger
	people   *store.People
	events   *store.Journal
	changes  store.Ledger[Change]
	settings store.Table[bool]
	// setting is held through a change of the settings, and testing through a camera's test.
	setting, testing sync.Mutex
}

// Daemon is what runs on the folder.
type Daemon interface {
	Status() DaemonStatus
	System() System
	Vitals() update.Vitals
	// FollowCameras starts, changes and stops cameras to agree with Service.Cameras.
	FollowCameras()
	// Frame returns a current picture of a camera.
	Frame(ctx context.Context, camera string) (face.Frame, error)
}

// openService fails with store.ErrLocked if another process has the folder.
func openService(c config.Config, log *slog.Logger) (_ *Service, err error) {
	s, dir := &Service{Config: c, log: log}, string(c.DataDir)
	if err := store.FinishRestore(dir); err != nil {
		return nil, err
	}
	if err := update.Here().ReadyData(dir); err != nil {
		return nil, err
	}
	if s.people, err = store.OpenPeople(dir); err != nil {
		return nil, err
	}
	if s.events, err = store.OpenJournal(dir); err != nil {
		return nil, errors.Join(err, s.people.Close())
	}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.noteGoingBack()
	for _, trouble := range s.storageTrouble() {
		log.Warn(trouble)
	}
	return s, nil
}

func (s *Service) load() error {
	var failures [5]error
	s.Gallery, failures[0] = gallery.Load(s.people, s.Config.Recognition.Security)
	s.Auth, failures[1] = auth.Open(s.people)
	s.Cameras, failures[2] = cameras.Open(s.people, s.Config.Cameras)
	failures[3] = s.openAccess()
	// A damaged record locks out its own person, account or camera, and no other.
	for i, err := range failures {
		if errors.Is(err, store.ErrDamaged) {
			s.Damage, failures[i] = errors.Join(s.Damage, err), nil
			s.log.Warn("part of the gallery cannot be read", "error", err)
		}
	}
	s.Journal, failures[4] = journal.New(s.events, s.Gallery, s.Config.Device, s.log)
	s.Crops = crops.New(store.NewSightings(s.events, s.people), s.log)
	s.changes = store.NewLedger[Change](s.events, s.people)
	s.Gallery.Reembedded = s.recordReembedding
	s.settings = store.NewTable[bool](s.people, "settings")
	s.openPrivacy()
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	return s.openFleet()
}

// Close lets go of the folder.
func (s *Service) Close() error { return errors.Join(s.events.Close(), s.people.Close()) }
