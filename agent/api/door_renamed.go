package api

import (
	"context"

	"lintel/agent/access"
	"lintel/agent/auth"
)

// FollowRename gives a renamed door to those who had it. It is not offered over HTTP.
var FollowRename = operation("door-renamed", auth.Admin, func(s *Service, ctx context.Context, r access.Renaming) (None, error) {
	return None{}, s.record(ctx, s.Access.FollowRename(r), "door.rename", r.Old+" to "+r.New)
})
