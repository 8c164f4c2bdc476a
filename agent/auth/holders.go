package auth

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lintel/agent/refusal"
)

const (
	maxNameLength = 64
	maxHolders    = 200
	// tokenPrefix lets people, and scanners of leaked secrets, tell a token.
	tokenPrefix = "lintel_"
)

// Grant describes an account or a token to add. Of an account to change, it
// gives the id or name, and what is not left empty is changed.
type Grant struct {
	Name     string `json:"name"`
	Role     Role   `json:"role"`
	Password string `json:"password"`
}

// NewToken is a token with its secret, which is not kept.
type NewToken struct {
	Holder
	Token string `json:"token"`
}

// List returns the accounts or the tokens, by name.
func (r *Registry) List(kind Kind) []Holder {
	r.mu.RLock()
	defer r.mu.RUnlock()
	list := []Holder{}
	for _, h := range r.where(kind, nil) {
		list = append(list, h.Holder)
	}
	slices.SortFunc(list, func(a, b Holder) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return list
}

// AddAccount adds an account.
func (r *Registry) AddAccount(g Grant) (Holder, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	c, err := r.newHolder(Account, g)
	if err != nil {
		return Holder{}, err
	}
	if c.Password, err = hash(g.Password); err != nil {
		return Holder{}, err
	}
	return c.Holder, r.change(nil, c)
}

// AddToken adds a token.
func (r *Registry) AddToken(g Grant) (NewToken, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	c, err := r.newHolder(Token, g)
	if err != nil {
		return NewToken{}, err
	}
	token := c.withSecret(tokenPrefix)
	return NewToken{c.Holder, token}, r.change(nil, c)
}

// ChangeAccount changes a role or a password, and ends the account's sign-ins.
func (r *Registry) ChangeAccount(g Grant) (Holder, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	h, err := r.holder(Account, g.Name)
	if err != nil {
		return Holder{}, err
	}
	c := h.credential
	if g.Role != "" && g.Role != c.Role {
		if c.Role = g.Role; c.Role.Check() != nil {
			return Holder{}, c.Role.Check()
		}
		if err := r.spare(h); err != nil {
			return Holder{}, err
		}
	}
	if g.Password != "" {
		if c.Password, err = hash(g.Password); err != nil {
			return Holder{}, err
		}
	}
	return c.Holder, r.change(func(s *held) bool { return s.Account == c.ID }, c)
}

// Remove removes the account or token of that id or name.
func (r *Registry) Remove(kind Kind, which string) (Holder, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	h, err := r.holder(kind, which)
	if err == nil {
		err = r.spare(h)
	}
	if err != nil {
		return Holder{}, err
	}
	return h.Holder, r.change(func(other *held) bool { return other == h || other.Account == h.ID })
}

// spare refuses to do without the last admin.
func (r *Registry) spare(h *held) error {
	if admins := r.where(Account, func(a *held) bool { return a.Role == Admin }); len(admins) == 1 && admins[0] == h {
		return refusal.Conflict.Errorf("%q is the last admin; make another first", h.Name)
	}
	return nil
}

func (r *Registry) holder(kind Kind, which string) (*held, error) {
	for _, fits := range []func(*held) bool{withID(which), named(tidy(which))} {
		if h := r.find(kind, fits); h != nil {
			return h, nil
		}
	}
	return nil, refusal.NotFound.Errorf("there is no %s %q", kind, which)
}

func (r *Registry) newHolder(kind Kind, g Grant) (credential, error) {
	name, err := tidy(g.Name), g.Role.Check()
	switch {
	case name == "" || !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, unicode.IsControl):
		err = refusal.Invalid.Errorf("give a name of 1 to %d characters, on one line", maxNameLength)
	case r.find(kind, named(name)) != nil:
		err = refusal.Conflict.Errorf("the %s %q exists already; choose another name", kind, name)
	case len(r.where(kind, nil)) >= maxHolders:
		err = refusal.Conflict.Errorf("there are %d %ss, which is the limit; remove one first", maxHolders, kind)
	}
	return newCredential(kind, name, g.Role), err
}

func tidy(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }
