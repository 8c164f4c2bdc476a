// Package refusal marks the errors that are the caller's to mend, so that the
// HTTP API can give each its status.
package refusal

import (
	"context"
	"errors"
	"fmt"

	"lintel/store"
)

// Kind is the fixed word for why a call failed.
type Kind string

// The kinds. Failed is that of any error that is no refusal.
const (
	Invalid     Kind = "invalid"
	SignedOut   Kind = "signed_out"
	Forbidden   Kind = "forbidden"
	NotFound    Kind = "not_found"
	Conflict    Kind = "conflict"
	TooLarge    Kind = "too_large"
	TooMany     Kind = "too_many"
	Unavailable Kind = "unavailable"
	Failed      Kind = "failed"
)

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

// Errorf is fmt.Errorf for an error of this kind.
func (k Kind) Errorf(format string, args ...any) error { return k.Mark(fmt.Errorf(format, args...)) }

// Mark gives err this kind. nil stays nil.
func (k Kind) Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err, k}
}

// KindOf is the kind of an error.
func KindOf(err error) Kind {
	if m, ok := errors.AsType[marked](err); ok {
		return m.kind
	}
	if errors.Is(err, store.ErrNotFound) {
		return NotFound
	}
	// A reload or a stop cancels the calls that are under way.
	if errors.Is(err, store.ErrFrozen) || errors.Is(err, context.Canceled) {
		return Unavailable
	}
	return Failed
}
