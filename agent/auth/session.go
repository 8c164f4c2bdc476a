package auth

import (
	"strings"
	"time"

	"lintel/agent/refusal"
)

const (
	sessionLife = 30 * 24 * time.Hour
	linkLife    = time.Hour
	// maxSessions is for one account. One more ends its oldest.
	maxSessions = 20
)

// Login is what somebody types to sign in.
type Login struct {
	Name     string `json:"name"`
	Password string `json:"password"`
	// From is the address that it came from.
	From string `json:"-"`
}

// Welcome is a new admin's login, with the code of a link.
type Welcome struct {
	Login
	Code string `json:"code"`
}

// NewPassword is somebody's change of their own password.
type NewPassword struct {
	Current  string `json:"current"`
	Password string `json:"password"`
}

// Ticket is the secret of a sign-in or a link, which is not kept.
type Ticket struct {
	Secret  string
	Expires time.Time
	// Caller is who has signed in.
	Caller Caller
}

// BySession returns who holds the secret of a sign-in.
func (r *Registry) BySession(secret string) (Caller, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if s := r.find(session, withSecret(secret)); s != nil {
		if account := r.find(Account, withID(s.Account)); account != nil {
			return account.caller(s), true
		}
	}
	return Caller{}, false
}

// ByToken returns who holds a token.
func (r *Registry) ByToken(token string) (Caller, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if t := r.find(Token, withSecret(token)); t != nil {
		return t.caller(t), true
	}
	return Caller{}, false
}

func (h *held) caller(shown *held) Caller {
	return Caller{h.Kind, h.ID, h.Name, h.Role, shown.ID, shown.lifetime}
}

// SignIn starts a sign-in.
func (r *Registry) SignIn(l Login) (Ticket, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	name := tidy(l.Name)
	account := r.find(Account, named(name))
	err := r.attempts.try(func() error {
		// A name that is nobody's takes as long to refuse.
		password := newHashed()
		if account != nil {
			password = account.Password
		}
		if !password.is(l.Password) {
			return refusal.SignedOut.Errorf("the name or the password is wrong")
		}
		return nil
	}, address(l.From), guessedAt(strings.ToLower(strings.ToUpper(name))))
	if err != nil {
		return Ticket{}, err
	}
	others := r.where(session, func(s *held) bool { return s.Account == account.ID })
	return r.begin(account.credential, func(h *held) bool { return len(others) >= maxSessions && h == others[0] })
}

// begin saves an account along with a new sign-in.
func (r *Registry) begin(account credential, drop func(*held) bool) (Ticket, error) {
	s := newCredential(session, "", "")
	s.Account, s.Expires = account.ID, s.Created.Add(sessionLife)
	secret := s.withSecret("")
	if err := r.change(drop, account, s); err != nil {
		return Ticket{}, err
	}
	caller, _ := r.BySession(secret)
	return Ticket{secret, s.Expires, caller}, nil
}

// SignOut ends the caller's sign-in.
func (r *Registry) SignOut(c Caller) error {
	if c.Kind != Account {
		return refusal.Invalid.Errorf("a token does not sign out; an admin can revoke it")
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.change(withID(c.credential))
}

// ChangePassword changes the caller's password, and ends their other sign-ins.
func (r *Registry) ChangePassword(c Caller, p NewPassword) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	account := r.find(Account, withID(c.ID))
	if account == nil {
		return refusal.Invalid.Errorf("only an account has a password")
	}
	err := r.attempts.try(func() error {
		if !account.Password.is(p.Current) {
			return refusal.Forbidden.Errorf("the current password is wrong")
		}
		return nil
	}, address(c.ID))
	if err != nil {
		return err
	}
	changed := account.credential
	if changed.Password, err = hash(p.Password); err != nil {
		return err
	}
	return r.change(func(s *held) bool { return s.Account == c.ID && s.ID != c.credential }, changed)
}

// Invite makes the code of a one-time link.
func (r *Registry) Invite() (Ticket, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	l := newCredential(link, "", "")
	l.Expires = l.Created.Add(linkLife)
	code := l.withSecret("")
	return Ticket{Secret: code, Expires: l.Expires}, r.change(nil, l)
}

// Welcome spends all links to sign in as an admin. If the name is an account's,
// that gets the new password and loses its sign-ins. A code cannot be guessed,
// so no limit on attempts keeps its holder out.
func (r *Registry) Welcome(w Welcome) (_ Ticket, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.find(link, withSecret(w.Code)) == nil {
		return Ticket{}, refusal.Forbidden.Errorf("this link has been used, or is over an hour old; run `lintel sign-in` on the machine for a new one")
	}
	var account credential
	if known := r.find(Account, named(tidy(w.Name))); known != nil {
		account = known.credential
		account.Role = Admin
	} else if account, err = r.newHolder(Account, Grant{Name: w.Name, Role: Admin}); err != nil {
		return Ticket{}, err
	}
	if account.Password, err = hash(w.Password); err != nil {
		return Ticket{}, err
	}
	return r.begin(account, func(h *held) bool { return h.Kind == link || h.Account == account.ID })
}
