package api

import (
	"context"

	"lintel/agent/auth"
)

// None is the input or output of an operation that has none.
type None struct{}

// Operation is something that can be asked of a data folder.
type Operation[In, Out any] struct {
	name string
	// Role is the least that may do it.
	Role auth.Role
	do   func(*Service, context.Context, In) (Out, error)
}

func operation[In, Out any](name string, role auth.Role, do func(*Service, context.Context, In) (Out, error)) Operation[In, Out] {
	return Operation[In, Out]{name, role, do}
}

// Do does the operation for the caller that ctx carries; see auth.With.
func (op Operation[In, Out]) Do(ctx context.Context, s *Service, in In) (out Out, err error) {
	if err := auth.Require(ctx, op.Role); err != nil {
		return out, err
	}
	return op.do(s, ctx, in)
}

// routes are the operations that commands ask of a daemon.
var routes = []route{
	ListPeople, FindPerson, GetPerson, EnrolAll, RenamePerson, RemovePerson, RemoveTemplates, Search, VerifyEvents, AcceptFindings, ListChanges, GetStatus,
	Invite, ListAccounts, AddAccount, ChangeAccount, RemoveAccount, ListTokens, AddToken, RevokeToken, ModelAdded, ModelRemoved,
	ListCameras, GetPicture,
	AddBrokerDevice, RemoveBrokerDevice,
	ListDoors, UnlockDoor, LockDoor, BeginLockdown, EndLockdown, FollowRename,
}
