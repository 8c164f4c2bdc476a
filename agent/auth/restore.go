package auth

import "slices"

// RevokeAs keeps a restored registry from undoing what a later one has revoked or
// changed: a credential is dropped unless the later one has it, and is then as there.
func (r *Registry) RevokeAs(later *Registry) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	later.mu.RLock()
	defer later.mu.RUnlock()
	var kept []credential
	for _, h := range later.all {
		if slices.ContainsFunc(r.all, withID(h.ID)) {
			kept = append(kept, h.credential)
		}
	}
	return r.change(func(*held) bool { return true }, kept...)
}
