package web

import (
	"context"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"lintel/agent/auth"
	"lintel/agent/refusal"
	"lintel/firmware/update"
)

const (
	// MaxUpload bounds the body of a route that takes photos, and maxBody any other.
	MaxUpload = 25 << 20
	maxBody   = 64 << 10
	// uploadRoom is how many bytes of uploads may be in memory at once.
	uploadRoom = 2 * MaxUpload
	// smallestUpload is the room that any upload takes, which bounds their number.
	smallestUpload = 1 << 20
	waitForRoom    = 30 * time.Second
	bodyTime       = 20 * time.Second
	uploadTime     = 3 * time.Minute
)

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; " +
		"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

// guard stands before every handler.
type guard struct {
	*Server
	origins *http.CrossOriginProtection
	room    *semaphore.Weighted
}

func newGuard(s *Server) guard {
	return guard{s, http.NewCrossOriginProtection(), semaphore.NewWeighted(uploadRoom)}
}

func (g guard) admit(route Route) http.Handler {
	refuse := route.Refuse
	if refuse == nil {
		refuse = Fail
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		if err := g.serve(route, w, r); err != nil {
			refuse(w, err)
		}
	})
}

func (g guard) serve(route Route, w http.ResponseWriter, r *http.Request) error {
	allowBody(w, r, bodyTime)
	if !g.Site.answersTo(r.Host) {
		return refusal.Forbidden.Errorf("Lintel does not answer to the name %q; use its IP address, or add the name to console.hosts in the configuration", r.Host)
	}
	if g.origins.Check(r) != nil {
		return refusal.Forbidden.Errorf("this call came from another site's page")
	}
	ctx, cancel := context.WithCancel(g.identify(r))
	defer cancel()
	if err := auth.Require(ctx, route.Role); err != nil {
		return err
	}
	if route.Role != auth.Anyone {
		// A stream ends with the sign-in that opened it.
		defer context.AfterFunc(auth.Lifetime(ctx), cancel)()
	}

	limit := int64(maxBody)
	if route.Upload {
		limit = MaxUpload
	} else if route.Bundle {
		limit = update.MaxBundle
		allowBody(w, r, bundleTime)
	}
	if r.ContentLength > limit {
		return tooLarge(limit)
	}
	if route.Upload {
		allowBody(w, r, uploadTime)
		leave, err := g.enter(ctx, r.ContentLength)
		if err != nil {
			return err
		}
		defer leave()
	}
	r = r.WithContext(ctx)
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	route.Handler.ServeHTTP(w, r)
	return nil
}

// identify returns the request's context, with its caller if it shows a valid
// credential. A token that is wrong is not made good by a cookie.
func (g guard) identify(r *http.Request) context.Context {
	var caller auth.Caller
	var known bool
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if key := r.Header.Get("X-Api-Key"); key != "" {
		caller, known = g.Service.Auth.ByToken(key)
	} else if strings.EqualFold(scheme, "Bearer") {
		caller, known = g.Service.Auth.ByToken(strings.TrimSpace(bearer))
	} else if cookie, err := r.Cookie(g.Site.cookieName()); err == nil {
		caller, known = g.Service.Auth.BySession(cookie.Value)
	}
	if !known {
		return r.Context()
	}
	return auth.With(r.Context(), caller)
}

// enter waits until there is room for an upload, whose size is -1 if unknown.
func (g guard) enter(ctx context.Context, size int64) (leave func(), err error) {
	if size < 0 {
		size = MaxUpload
	}
	size = max(size, smallestUpload)
	ctx, cancel := context.WithTimeout(ctx, waitForRoom)
	defer cancel()
	if g.room.Acquire(ctx, size) != nil {
		return nil, refusal.Unavailable.Errorf("too many photos are waiting; send fewer at once")
	}
	return func() { g.room.Release(size) }, nil
}

// allowBody bounds the time that a body may take to arrive. Without a body the
// deadline would end a stream.
func allowBody(w http.ResponseWriter, r *http.Request, d time.Duration) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(d))
	}
}

func tooLarge(limit int64) error {
	if limit == update.MaxBundle {
		return refusal.TooLarge.Errorf("a bundle may be %d MB", limit>>20)
	}
	if limit == MaxUpload {
		return refusal.TooLarge.Errorf("an upload may be %d MB; send fewer or smaller photos", limit>>20)
	}
	return refusal.TooLarge.Errorf("the body may be %d KB", limit>>10)
}
