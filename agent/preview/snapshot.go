package preview

import (
	"context"
	"net/http"
	"sync"
	"time"

	"lintel/capture"
	"lintel/capture/photo"
)

// However many ask, a camera's frames are encoded no more often than this.
const snapshotGap = 200 * time.Millisecond

// Snapshot gives a camera's current frame as a JPEG, at its full size.
func (s *Server) Snapshot(w http.ResponseWriter, r *http.Request) {
	s.handle(w, r, func(feed *Feed) *refusal {
		picture, err := feed.still.take(r.Context(), feed.camera)
		if err != nil {
			return &refusal{http.StatusServiceUnavailable, err.Error()}
		}
		w.Header().Set("Content-Type", "image/jpeg")
		flush(w, picture)
		return nil
	})
}

// still is a camera's latest snapshot, or its failure, which all who waited for it share.
type still struct {
	mutex sync.Mutex
	made  time.Time
	jpeg  []byte
	err   error
}

func (s *still) take(ctx context.Context, camera *capture.Camera) ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Since(s.made) < snapshotGap {
		return s.jpeg, s.err
	}
	frame, err := camera.Snapshot(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if s.err = err; err == nil {
		s.jpeg = photo.JPEG(frame.Image)
	}
	s.made = time.Now()
	return s.jpeg, s.err
}
