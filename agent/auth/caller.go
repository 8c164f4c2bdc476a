// Package auth knows who may do what: accounts with their sign-ins, tokens, and
// the one-time links that make an admin.
package auth

import (
	"context"
	"os/user"
	"slices"
	"strconv"

	"lintel/agent/refusal"
)

// Role is how much somebody may do. Each includes those before it.
type Role string

// The roles. Anyone is that of a caller who has not signed in.
const (
	Anyone   Role = "anyone"
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// rank is negative for what is no role.
func (r Role) rank() int { return slices.Index([]Role{Anyone, Viewer, Operator, Admin}, r) }

// Check refuses a role that cannot be given to anybody.
func (r Role) Check() error {
	if r.rank() < Viewer.rank() {
		return refusal.Invalid.Errorf("the role %q is not one of viewer, operator and admin", r)
	}
	return nil
}

// Kind is a kind of credential, or of caller.
type Kind string

// The kinds of caller.
const (
	Account Kind = "account"
	Token   Kind = "token"
	Command Kind = "command"
)

// Caller is who makes a call.
type Caller struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Role Role   `json:"role"`

	// credential is the id of the sign-in or token shown, and lifetime ends with it.
	credential string
	lifetime   context.Context
}

// AtMachine is a user of this machine who can reach the data folder.
func AtMachine(uid int) Caller {
	name := strconv.Itoa(uid)
	if u, err := user.LookupId(name); err == nil {
		name = u.Username
	}
	return Caller{Kind: Command, Name: name, Role: Admin}
}

type callerKey struct{}

// With returns a context in which c is the caller.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// From returns the caller.
func From(ctx context.Context) Caller {
	if c, ok := ctx.Value(callerKey{}).(Caller); ok {
		return c
	}
	return Caller{Role: Anyone}
}

// Lifetime returns a context that ends when the caller signs out or is revoked.
func Lifetime(ctx context.Context) context.Context {
	if lifetime := From(ctx).lifetime; lifetime != nil {
		return lifetime
	}
	return context.Background()
}

// Require refuses a caller who lacks the role. A role that does not exist is nobody's.
func Require(ctx context.Context, role Role) error {
	switch has := From(ctx).Role; {
	case role.rank() >= 0 && has.rank() >= role.rank():
		return nil
	case has == Anyone:
		return refusal.SignedOut.Errorf("sign in first, or send a token")
	default:
		return refusal.Forbidden.Errorf("this needs the role %s, and yours is %s", role, has)
	}
}
