package api

import (
	"context"

	"lintel/agent/auth"
)

// The operations on sign-ins, accounts and tokens. Those that pick an account
// or a token take its id or its name.
var (
	// Invite makes a one-time link. It is not offered over HTTP.
	Invite         = operation("invite", auth.Admin, (*Service).invite)
	Welcome        = operation("welcome", auth.Anyone, (*Service).welcome)
	SignIn         = operation("sign-in", auth.Anyone, (*Service).signIn)
	WhoAmI         = operation("who", auth.Viewer, (*Service).whoAmI)
	SignOut        = operation("sign-out", auth.Viewer, (*Service).signOut)
	ChangePassword = operation("password", auth.Viewer, (*Service).changePassword)
	ListAccounts   = operation("accounts", auth.Admin, (*Service).listAccounts)
	AddAccount     = operation("add-account", auth.Admin, (*Service).addAccount)
	ChangeAccount  = operation("change-account", auth.Admin, (*Service).changeAccount)
	RemoveAccount  = operation("remove-account", auth.Admin, (*Service).removeAccount)
	ListTokens     = operation("tokens", auth.Admin, (*Service).listTokens)
	AddToken       = operation("add-token", auth.Admin, (*Service).addToken)
	RevokeToken    = operation("revoke-token", auth.Admin, (*Service).revokeToken)
)

// Accounts lists them all.
type Accounts struct {
	Accounts []auth.Holder `json:"accounts"`
}

// Tokens lists them all.
type Tokens struct {
	Tokens []auth.Holder `json:"tokens"`
}

func (s *Service) invite(ctx context.Context, _ None) (auth.Ticket, error) {
	t, err := s.Auth.Invite()
	return t, s.record(ctx, err, "link.make")
}

func (s *Service) welcome(ctx context.Context, w auth.Welcome) (auth.Ticket, error) {
	t, err := s.Auth.Welcome(w)
	return t, s.record(auth.With(ctx, t.Caller), err, "link.use")
}

func (s *Service) signIn(_ context.Context, l auth.Login) (auth.Ticket, error) {
	return s.Auth.SignIn(l)
}

func (*Service) whoAmI(ctx context.Context, _ None) (auth.Caller, error) { return auth.From(ctx), nil }

func (s *Service) signOut(ctx context.Context, _ None) (None, error) {
	return None{}, s.Auth.SignOut(auth.From(ctx))
}

func (s *Service) changePassword(ctx context.Context, p auth.NewPassword) (None, error) {
	return None{}, s.record(ctx, s.Auth.ChangePassword(auth.From(ctx), p), "password.change")
}

func (s *Service) listAccounts(context.Context, None) (Accounts, error) {
	return Accounts{s.Auth.List(auth.Account)}, nil
}

func (s *Service) addAccount(ctx context.Context, g auth.Grant) (auth.Holder, error) {
	h, err := s.Auth.AddAccount(g)
	return h, s.record(ctx, err, "account.add", h.Name, string(h.Role))
}

func (s *Service) changeAccount(ctx context.Context, g auth.Grant) (auth.Holder, error) {
	h, err := s.Auth.ChangeAccount(g)
	details := []string{h.Name, string(h.Role)}
	if g.Password != "" {
		details = append(details, "new password")
	}
	return h, s.record(ctx, err, "account.change", details...)
}

func (s *Service) removeAccount(ctx context.Context, which string) (auth.Holder, error) {
	h, err := s.Auth.Remove(auth.Account, which)
	return h, s.record(ctx, err, "account.remove", h.Name)
}

func (s *Service) listTokens(context.Context, None) (Tokens, error) {
	return Tokens{s.Auth.List(auth.Token)}, nil
}

func (s *Service) addToken(ctx context.Context, g auth.Grant) (auth.NewToken, error) {
	t, err := s.Auth.AddToken(g)
	return t, s.record(ctx, err, "token.add", t.Name, string(t.Role))
}

func (s *Service) revokeToken(ctx context.Context, which string) (auth.Holder, error) {
	h, err := s.Auth.Remove(auth.Token, which)
	return h, s.record(ctx, err, "token.revoke", h.Name)
}
