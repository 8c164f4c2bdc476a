package fleet

import (
	"context"
	"errors"
	"time"

	"lintel/agent/mqtt"
)

// InviteLife is how long a code works.
const InviteLife = 15 * time.Minute

// Node is this device's part in a site. Its calls are yet to be filled in.
type Node struct{}

// Over dials the broker of o, in a session apart from that of the events.
func Over(mqtt.Options) func(context.Context) (Link, error) { return nil }

// Open reads the node's state. It does not connect.
func Open(Options) (*Node, error) { return &Node{}, nil }

// Run keeps in step until ctx ends. It connects only while in a site, or joining one.
func (*Node) Run(ctx context.Context) error { <-ctx.Done(); return nil }

// Role is empty outside a site. It never waits.
func (*Node) Role() Role { return "" }

// Status tells how the site stands.
func (*Node) Status() Status { return Status{} }

// Found makes a site of this device and all that it holds.
func (*Node) Found() error { return errors.ErrUnsupported }

// Invite returns a code that admits one door, while this node runs.
func (*Node) Invite() (string, error) { return "", errors.ErrUnsupported }

// Join returns when a manager has admitted this device. The records follow.
func (*Node) Join(context.Context, string) error { return errors.ErrUnsupported }

// Leave forgets the site, and leaves the local records as they are.
func (*Node) Leave() error { return errors.ErrUnsupported }

// Promote makes a door a manager.
func (*Node) Promote(string) error { return errors.ErrUnsupported }

// Expel shuts a member out. The doors that it invited go too, but for those to keep.
func (*Node) Expel(string, ...string) error { return errors.ErrUnsupported }

// Changed says that records were edited or erased here. It never waits.
func (*Node) Changed(...string) {}

// Share puts a record's attachment on the broker. It never waits.
func (*Node) Share(string) {}

// Fetch hands copies of a record's attachment to enough, until that returns true.
func (*Node) Fetch(context.Context, string, func([]byte) bool) error { return errors.ErrUnsupported }

// Ask sends a request to some members, or to all others, and gathers replies until ctx ends.
func (*Node) Ask(context.Context, []byte, ...string) ([]Reply, error) {
	return nil, errors.ErrUnsupported
}
