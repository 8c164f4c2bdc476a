package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"lintel/store"
)

// The kinds of credential that are no caller.
const (
	session Kind = "session"
	link    Kind = "link"
)

// Holder is an account or a token, as others may see it.
type Holder struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
}

// credential is an account, a sign-in, a token or a link, as it is stored.
type credential struct {
	Holder
	Kind Kind `json:"kind"`
	// Password is an account's, and Digest that of the others' secret.
	Password hashed `json:"password,omitzero"`
	Digest   string `json:"digest,omitempty"`
	// Account is the id of a sign-in's.
	Account string    `json:"account,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

func newCredential(kind Kind, name string, role Role) credential {
	return credential{Kind: kind, Holder: Holder{string(kind[0]) + strings.ToLower(rand.Text()[:15]), name, role, time.Now().UTC()}}
}

// withSecret gives c a secret of 128 random bits, which needs no slow hash.
func (c *credential) withSecret(prefix string) string {
	secret := prefix + rand.Text()
	c.Digest = digest(secret)
	return secret
}

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// held is a credential in memory. Its lifetime ends when it is dropped or expires.
type held struct {
	credential
	lifetime context.Context
	end      context.CancelFunc
}

func (h *held) expired() bool { return !h.Expires.IsZero() && !time.Now().Before(h.Expires) }

// Registry holds every credential. It is safe for concurrent use.
type Registry struct {
	table store.Table[credential]

	// changing is held through a change, hashing included, so that only one hash
	// takes memory at a time. mu is held only for the change in memory.
	// Either is enough to read all.
	changing sync.Mutex
	attempts attempts
	mu       sync.RWMutex
	all      []*held
}

// Open reads the credentials. With store.ErrDamaged the rest still work.
func Open(people *store.People) (*Registry, error) {
	r := &Registry{table: store.NewTable[credential](people, "credentials"), attempts: attempts{}}
	stored, err := r.table.All()
	for _, c := range stored {
		r.hold(c)
	}
	slices.SortFunc(r.all, func(a, b *held) int { return a.Created.Compare(b.Created) })
	return r, err
}

func (r *Registry) hold(c credential) {
	h := &held{credential: c}
	if c.Expires.IsZero() {
		h.lifetime, h.end = context.WithCancel(context.Background())
	} else {
		h.lifetime, h.end = context.WithDeadline(context.Background(), c.Expires)
	}
	r.all = append(r.all, h)
}

// change drops the credentials that drop chooses and those that have expired,
// and adds or replaces others, all or nothing. The caller holds changing.
func (r *Registry) change(drop func(*held) bool, set ...credential) error {
	byID := map[string]credential{}
	for _, c := range set {
		byID[c.ID] = c
	}
	var dropped []string
	for _, h := range r.all {
		if _, replaced := byID[h.ID]; replaced || h.expired() || drop != nil && drop(h) {
			dropped = append(dropped, h.ID)
		}
	}
	if err := r.table.Change(dropped, byID); err != nil {
		return fmt.Errorf("save the credentials: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = slices.DeleteFunc(r.all, func(h *held) bool {
		if !slices.Contains(dropped, h.ID) {
			return false
		}
		h.end()
		return true
	})
	for _, c := range set {
		r.hold(c)
	}
	return nil
}

func (r *Registry) where(kind Kind, fits func(*held) bool) (found []*held) {
	for _, h := range r.all {
		if h.Kind == kind && !h.expired() && (fits == nil || fits(h)) {
			found = append(found, h)
		}
	}
	return found
}

func (r *Registry) find(kind Kind, fits func(*held) bool) *held {
	if found := r.where(kind, fits); len(found) > 0 {
		return found[0]
	}
	return nil
}

func withID(id string) func(*held) bool { return func(h *held) bool { return h.ID == id } }

func named(name string) func(*held) bool {
	return func(h *held) bool { return strings.EqualFold(h.Name, name) }
}

func withSecret(secret string) func(*held) bool {
	wanted := digest(secret)
	return func(h *held) bool { return h.Digest == wanted }
}
