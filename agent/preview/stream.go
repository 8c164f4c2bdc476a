package preview

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	boundary = "frame"
	// A viewer who takes nothing for this long has vanished.
	writeTimeout = 5 * time.Second
	// Proxies close a quiet stream.
	heartbeat = 15 * time.Second
)

// MJPEG streams a camera as JPEG pictures. Each part's X-Stamp is its time, and
// an X-Scene holds each scene since the last part, so one connection is enough.
func (s *Server) MJPEG(w http.ResponseWriter, r *http.Request) {
	s.handle(w, r, func(feed *Feed) *refusal {
		if !feed.camera.Live() {
			return cameraDown
		}
		v := newViewer(jpegs)
		return s.stream(w, r, feed, v, "multipart/x-mixed-replace; boundary="+boundary, "--"+boundary+"\r\n", func(done <-chan struct{}) []byte {
			select {
			case <-done:
				return nil
			case p := <-v.pictures:
				return jpegPart(p, v.scenes)
			}
		})
	})
}

// jpegPart ends with the next boundary, for which an <img> waits before it draws.
func jpegPart(p *picture, scenes <-chan []byte) []byte {
	part := fmt.Appendf(nil, "Content-Type: image/jpeg\r\nContent-Length: %d\r\nX-Stamp: %d\r\n", len(p.Parts[0]), p.stamp)
	for {
		select {
		case scene := <-scenes:
			part = fmt.Appendf(part, "X-Scene: %s\r\n", url.PathEscape(string(scene)))
		default:
			return fmt.Appendf(part, "\r\n%s\r\n--%s\r\n", p.Parts[0], boundary)
		}
	}
}

// Scenes streams a camera's scenes as server-sent events.
func (s *Server) Scenes(w http.ResponseWriter, r *http.Request) {
	s.handle(w, r, func(feed *Feed) *refusal {
		const comment = ":\n\n"
		v := newViewer(scenesOnly)
		return s.stream(w, r, feed, v, "text/event-stream", comment, func(done <-chan struct{}) []byte {
			select {
			case <-done:
				return nil
			case <-time.After(heartbeat):
				return []byte(comment)
			case scene := <-v.scenes:
				return fmt.Appendf(nil, "data: %s\n\n", scene)
			}
		})
	})
}

// stream writes the opening, and then whatever next gives, for as long as the viewer may watch.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, feed *Feed, v *viewer, contentType, opening string, next func(done <-chan struct{}) []byte) *refusal {
	ctx, leave, refused := s.admit(r, feed)
	if refused != nil {
		return refused
	}
	defer leave()
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.Context(), cancel)()
	feed.join(v)
	defer feed.leave(v)
	for data := []byte(opening); ctx.Err() == nil && flush(w, data); {
		data = next(ctx.Done())
	}
	return nil
}

func flush(w http.ResponseWriter, data []byte) bool {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := w.Write(data)
	sent := err == nil && control.Flush() == nil
	// Over HTTP/2 a deadline ends even a stream that has nothing to write.
	_ = control.SetWriteDeadline(time.Time{})
	return sent
}
