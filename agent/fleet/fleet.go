// Package fleet keeps the doors of a site in step through an MQTT broker that
// it does not trust. docs/fleet-protocol.md is its specification.
package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"lintel/agent/mqtt"
)

// Facts are what is so of a person or of the site, by key. Of concurrent edits
// to one key a deletion wins, and then the value that is first in byte order.
// So a fact must give something, and its stricter values must sort first.
type Facts map[string][]byte

// Record is one person, or something of the whole site's.
type Record struct {
	// ID has 1 to 64 bytes.
	ID    string
	Facts Facts
	// Erased is final, and leaves no facts.
	Erased bool
}

// Change is what to store of one record.
type Change struct {
	Record
	// Same says that the record is as Local has it, and only Kept is new.
	Same bool
	// Kept is the fleet's own copy, and nil deletes it. That of a person who
	// is not erased must lie under their key.
	Kept []byte
}

// Local is a door's data. Only Attachment is called from more than one goroutine.
type Local interface {
	// Locker keeps local edits out from a Read until the Apply that follows it.
	sync.Locker
	// IDs lists the records that Read has facts of.
	IDs() ([]string, error)
	// Read returns a record as it stands here: what Apply was given, with any
	// edits since. It carries over from last the facts that it does not store.
	// Someone who was ever erased here is Erased, and an unknown id has no facts.
	Read(id string, last Facts) (Record, error)
	// Apply makes the records count, and stores them: each Kept with its record or after it.
	Apply([]Change) error
	// Kept returns what Apply last stored for id, or nil.
	Kept(id string) ([]byte, error)
	// EachKept hands all of those to fn, which does not keep them.
	EachKept(fn func(id string, kept []byte)) error
	// Attachment returns a person's crops in any form, or nil.
	Attachment(id string) ([]byte, error)
	// State returns what SetState last stored, or nil. It holds secret keys.
	State() ([]byte, error)
	SetState([]byte) error
}

// Link is one session with the broker.
type Link interface {
	Publish(topic string, payload []byte, retain bool) error
	Subscribe(filter string) error
	Unsubscribe(filter string) error
	// Messages is never closed.
	Messages() <-chan mqtt.Message
	// Lost is closed when the session has ended.
	Lost() <-chan struct{}
	Close()
}

// Options are what a Node is made of.
type Options struct {
	// Name is this device's.
	Name  string
	Local Local
	// Dial opens a session. See Over.
	Dial func(context.Context) (Link, error)
	// Answer serves a manager's Ask, on a goroutine of its own.
	Answer func(ctx context.Context, from string, request []byte) ([]byte, error)
	Log    *slog.Logger
}

// Role is what a member may do.
type Role string

// A manager changes records, and invites and expels doors. The founder is a
// manager who also promotes and expels managers.
const (
	Door     Role = "door"
	Manager  Role = "manager"
	Founder  Role = "founder"
	Expelled Role = "expelled"
)

// Manages reports whether the role may change records.
func (r Role) Manages() bool { return r == Manager || r == Founder }

// Status is the site as one member sees it.
type Status struct {
	// Site and ID are empty on a device that is in no site.
	Site, ID  string
	Role      Role
	Connected bool
	// Joining lasts until a manager has vouched for all that this door holds.
	Joining bool
	// Records counts those that are not erased.
	Records int
	// Members include this one.
	Members []Member
	// Fault is why this member cannot keep in step, or nil.
	Fault error
}

// Member is one device of a site. A manager hears from all, a door only from managers.
type Member struct {
	ID, Name string
	Role     Role
	// InvitedBy is a member's id.
	InvitedBy string
	// Heard is how long ago it last proved to be there. Stale is how long ago
	// it last held the same as this member or, for this member, as a manager.
	// Either is Never if that has not happened since this member started.
	Heard, Stale time.Duration
	// Current says that it held the same when it was last heard, and that this was lately.
	Current bool
	// Unconfirmed lists the erased records that it may still hold. Only managers know.
	Unconfirmed []string
}

// Never stands for a time that is not known.
const Never time.Duration = -1

// Reply is one member's answer to Ask.
type Reply struct {
	ID, Name string
	Body     []byte
	Err      error
}

// The refusals of a Node's calls.
var (
	ErrNoSite     = errors.New("this device is in no site; found one, or join one with a code from a manager")
	ErrInSite     = errors.New("this device is in a site already; leave that first")
	ErrNotManager = errors.New("only a manager of the site can do that")
	ErrNotFounder = errors.New("only the device that founded the site can promote or expel a manager")
	ErrNoMember   = errors.New("the site has no such member")
	ErrBadCode    = errors.New("that is not a code from `lintel fleet invite`; check it for a slip")
	ErrNoAnswer   = errors.New("no answer came")
)
