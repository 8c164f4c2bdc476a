package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"lintel/agent/backup"
	"lintel/agent/config"
	"lintel/store"
)

// Restored says what a restore has brought up.
type Restored struct {
	Backup backup.Manifest `json:"backup"`
	People int             `json:"people"`
	// Own is set if the folder was the one that the backup is of, and so knew what has happened since.
	Own bool `json:"same_installation"`
	// Removed and Narrowed count the people of the backup whom the folder has since removed, or taken something from.
	Removed  int `json:"still_removed"`
	Narrowed int `json:"still_revoked"`
	// Unread says why the folder's own revocations could not be read, if so.
	Unread string `json:"unread,omitempty"`
	// Damage says which of the backup's records cannot be read, if any.
	Damage string `json:"damage,omitempty"`
}

// Restore puts an archive in the place of the folder's data, or changes nothing.
// It fails with store.ErrLocked while anything else has the folder.
func Restore(ctx context.Context, c config.Config, archive io.Reader, overPeople bool, log *slog.Logger) (r Restored, _ error) {
	var present *Service
	if overPeople && store.Exists(string(c.DataDir)) {
		s, err := openService(c, log)
		if errors.Is(err, store.ErrLocked) {
			return r, err
		} else if err != nil {
			r.Unread = err.Error()
		} else if err := s.Close(); err != nil {
			return r, err
		} else {
			present = s
		}
	}
	err := store.Restore(string(c.DataDir), overPeople, func(staging *store.Staging) (err error) {
		if r.Backup, err = backup.Unpack(archive, staging.Put); err != nil {
			return err
		}
		settled, err := staging.Settle()
		if err != nil {
			return err
		}
		c.DataDir, r.Own, r.Removed = config.Path(staging.Dir), settled.Own, settled.Removed
		s, err := openService(c, log)
		if err != nil {
			return err
		}
		if r.People = s.Gallery.Count(); s.Damage != nil {
			r.Damage = s.Damage.Error()
		}
		if present != nil {
			s.people.SetGuard(nil) // A plain door of a site has taken these revocations once already.
			r.Narrowed, err = s.Access.RevokeAs(present.Access)
			if missing := s.countUnknownTo(present); r.Own && missing > 0 {
				r.Unread = fmt.Sprintf("it lacked %d of the backup's people", missing)
			} else if r.Own {
				err = errors.Join(err, s.Auth.RevokeAs(present.Auth))
			}
		}
		err = errors.Join(err, s.Fleet.Restored())
		made := "the backup of " + r.Backup.Time.Format(time.RFC3339)
		if !settled.KeptJournal {
			err = errors.Join(err, s.Journal.EndWithGap(made+" was restored, so any later events are missing"))
		}
		return errors.Join(s.record(asOwnUser(ctx), err, "backup.restore", made), s.Journal.Flush(), s.Close(), ctx.Err())
	})
	return r, err
}

func (s *Service) countUnknownTo(other *Service) (n int) {
	for _, p := range s.Gallery.People() {
		if _, known := other.Gallery.Name(p.ID); !known {
			n++
		}
	}
	return n
}
