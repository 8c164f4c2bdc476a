package update

import "lintel/store"

// ReadyData makes a data folder fit for this program to open. A bundle that has
// not passed its trial, and has another format, first leaves a fallback for the
// version before. That version, if it ever runs again, takes it back.
func (h Home) ReadyData(dir string) error {
	if err := store.RestoreFallback(dir, store.Format); err != nil {
		return err
	}
	if s := h.state(); h.unproven(s) && s.Format != store.Format {
		return store.TakeFallback(dir, s.Format)
	}
	return h.ReleaseData(dir)
}

// ReleaseData drops the fallback, which lets changes be made again, once this program is here to stay.
func (h Home) ReleaseData(dir string) error {
	if h.unproven(h.state()) {
		return nil
	}
	return store.DropFallbacks(dir, store.Format)
}

func (h Home) unproven(s state) bool { return h.bundle != "" && h.bundle != s.Kept.Version }
