package api

import (
	"context"
	"io"

	"lintel/agent/auth"
	"lintel/agent/updates"
	"lintel/face"
	"lintel/firmware/update"
	"lintel/store"
)

// The operations on updates, which only a daemon does.
var (
	GetUpdate     = operation("update", auth.Admin, (*Service).getUpdate)
	CheckUpdate   = operation("update.check", auth.Admin, (*Service).checkUpdate)
	InstallUpdate = operation("update.install", auth.Admin, (*Service).installUpdate)
	UploadUpdate  = operation("update.upload", auth.Admin, (*Service).uploadUpdate)
	// GetVitals is asked by the release before this one, so it keeps its name and its encoding.
	GetVitals = operation("vitals", auth.Admin, func(s *Service, _ context.Context, _ None) (update.Vitals, error) { return s.Daemon.Vitals(), nil })
)

func (s *Service) getUpdate(context.Context, None) (updates.Status, error) {
	return s.Updates.Status(), nil
}

func (s *Service) checkUpdate(ctx context.Context, _ None) (updates.Status, error) {
	err := s.Updates.Check(ctx)
	return s.Updates.Status(), err
}

func (s *Service) installUpdate(ctx context.Context, _ None) (updates.Status, error) {
	err := s.record(ctx, s.Updates.Install(), "update.install", "from the feed")
	return s.Updates.Status(), err
}

func (s *Service) uploadUpdate(ctx context.Context, bundle io.Reader) (updates.Status, error) {
	// Recorded first, as this daemon is stopped the moment that the bundle is taken.
	_ = s.record(ctx, nil, "update.upload")
	_, err := s.Updates.Upload(ctx, bundle)
	return s.Updates.Status(), err
}

// RecordUpdate journals how an update has ended.
func (s *Service) RecordUpdate(p update.Progress) {
	_ = s.record(asOwnUser(context.Background()), nil, "update."+string(p.Stage), p.Version)
}

// Portraits holds, by id, a crop that each of a few people was enrolled with.
func (s *Service) Portraits() map[string]face.Image {
	const most = 5
	portraits := map[string]face.Image{}
	for _, p := range s.Gallery.People() {
		if stored, err := s.people.Get(p.ID); err == nil && len(stored.Templates) > 0 && !s.Access.Withholds(p.ID) {
			if crop, err := s.people.Crop(p.ID, stored.Templates[0].ID); err == nil {
				portraits[p.ID] = crop
			}
		}
		if len(portraits) == most {
			break
		}
	}
	return portraits
}

// noteGoingBack marks the place in the journal where a failed trial's records were.
func (s *Service) noteGoingBack() {
	if err := store.AfterRestoring(string(s.Config.DataDir), func() {
		s.Journal.Lost("an update that converted the data went back, so the events and changes of its trial are missing")
	}); err != nil {
		s.log.Warn("the data's fallback cannot be removed", "error", err)
	}
}
