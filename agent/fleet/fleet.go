// Package fleet keeps the doors of a site in step through an MQTT broker that
// it does not trust. docs/fleet-protocol.md is its specification.
package fleet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"lintel/agent/fleet/record"
	"lintel/agent/fleet/roster"
	"lintel/agent/mqtt"
)

// Facts are what is so of a person or of the site.
type Facts = record.Facts

// Record is one person, or something of the whole site's.
type Record struct {
	// ID has 1 to 64 bytes.
	ID    string
	Facts Facts
	// Erased is final, and leaves no facts.
	Erased bool
}

// Change is what to store of one record. One without facts, even if it is not
// Erased, is to be removed: only an expelled manager ever spoke of it.
type Change struct {
	Record
	// Same says that the record is as Local has it, and only Kept is new.
	Same bool
	// Kept is the fleet's own copy, and nil deletes it. That of a person who
	// is not erased must lie under their key.
	Kept []byte
}

// Local is a door's data. A Node makes one call at a time.
type Local interface {
	// Locker keeps local edits out from a Read until the Apply that follows it.
	sync.Locker
	// IDs lists the records that Read has facts of.
	IDs() ([]string, error)
	// Read returns a record as it stands here: what Apply was given, with any
	// edits since. It carries over from last the facts that it does not store.
	// Someone who was ever erased here is Erased, and a record that is unknown or lost has no facts.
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

// Link is one session with the broker, as mqtt.Link is.
type Link interface {
	Publish(topic string, payload []byte, retain bool)
	Subscribe(filter string)
	Unsubscribe(filter string)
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
	// Note is told to managers, or by a manager to all. It must not wait, and has at most MaxNote bytes.
	Note func() []byte
	// News, if set, is told when the members, their notes or Joining may have changed. It must not wait.
	News func()
	// Lasting are the ids of records that nobody can erase.
	Lasting []string
	// Urgent are those whose every edit is published even if the disk is full.
	Urgent []string
	Log    *slog.Logger
}

// Role is what a member may do.
type Role = roster.Role

// The roles.
const (
	Door     = roster.Door
	Manager  = roster.Manager
	Founder  = roster.Founder
	Expelled = roster.Expelled
)

// The limits, in bytes.
const (
	MaxRecord     = 1 << 20
	MaxAttachment = 4 << 20
	MaxRequest    = 1 << 20
	MaxNote       = 4 << 10
)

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
	// Note is the last that it sent.
	Note []byte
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
	ErrNameTaken  = errors.New("a member of the site has this device's name; set `device` to another, or expel that member")
	ErrCodeUsed   = errors.New("that code has admitted another device; ask a manager for a new one")
	ErrOffline    = errors.New("this device is not yet in touch with the MQTT broker; try again once it is")
	ErrNoAnswer   = errors.New("no answer came")
)
