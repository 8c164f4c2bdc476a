package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"lintel/agent/auth"
	"lintel/agent/backup"
	"lintel/agent/door/wiring"
)

const (
	backupPiece = 256 << 10
	// backupPatience bounds a wait for the reader, as a database cannot grow while it is being copied.
	backupPatience = 20 * time.Second
)

// backUp writes the archive, which holds every key. So it is not offered over HTTP.
// m brings what only the command knows.
func (s *Service) backUp(ctx context.Context, m backup.Manifest, w io.Writer) (backup.Manifest, error) {
	if err := auth.Require(ctx, auth.Admin); err != nil {
		return m, err
	}
	// The journal tells of the backup before any of it leaves, and the backup of itself.
	_ = s.record(ctx, nil, "backup.make")
	_ = s.Journal.Flush() // A full disk is a reason to back up.

	m.Device, m.Time, m.People = s.Config.Device, time.Now().UTC().Truncate(time.Second), s.Gallery.Count()
	dir, buffered := string(s.Config.DataDir), bufio.NewWriterSize(w, backupPiece)
	others := backup.OtherFiles(dir, string(s.Config.CacheDir), string(wiring.RecordOf(dir)))
	// The journal first, so that no picture in it lacks its key.
	if err := backup.Pack(buffered, &m, s.events.Copy, s.people.Copy, others); err != nil {
		return m, err
	}
	return m, buffered.Flush()
}

// backupPart is some of the archive, or else the stream's end.
type backupPart struct {
	Content  []byte
	Manifest backup.Manifest
	Failure  string
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (s *Service) streamBackup(w http.ResponseWriter, r *http.Request) {
	var m backup.Manifest
	if !readRequest(w, r, &m) {
		return
	}
	stream, control := gob.NewEncoder(w), http.NewResponseController(w)
	m, err := s.backUp(r.Context(), m, writerFunc(func(content []byte) (int, error) {
		_ = control.SetWriteDeadline(time.Now().Add(backupPatience))
		return len(content), stream.Encode(backupPart{Content: content})
	}))
	end := backupPart{Manifest: m}
	if err != nil {
		end.Failure = err.Error()
	}
	_ = stream.Encode(end) // the caller has gone
}

// BackUp writes the folder's archive, and completes its manifest.
func (c *Client) BackUp(ctx context.Context, m backup.Manifest, w io.Writer) (backup.Manifest, error) {
	if c.Local != nil {
		return c.Local.backUp(asOwnUser(ctx), m, w)
	}
	var request bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(m); err != nil {
		return m, err
	}
	err := c.post(ctx, "backup", &request, func(stream *gob.Decoder) error {
		for part := (backupPart{}); ; part.Content = part.Content[:0] {
			switch err := stream.Decode(&part); {
			case err != nil:
				return fmt.Errorf("%w: it stopped, or the file took no data for %v", ErrLostDaemon, backupPatience)
			case part.Failure != "":
				return errors.New(part.Failure)
			case len(part.Content) == 0:
				m = part.Manifest
				return nil
			}
			if _, err := w.Write(part.Content); err != nil {
				return err
			}
		}
	})
	return m, err
}
