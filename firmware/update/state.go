package update

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Stage is how far an update has come.
type Stage string

// The stages. The last three are ends.
const (
	Verifying Stage = "verifying"
	OnTrial   Stage = "trial"
	GoingBack Stage = "going_back"
	Installed Stage = "installed"
	WentBack  Stage = "went_back"
	Refused   Stage = "refused"
)

// Progress is that of the latest update. Its Stage is empty if there has been none.
type Progress struct {
	Stage   Stage     `json:"stage,omitempty"`
	Version string    `json:"version,omitempty"`
	Began   time.Time `json:"began,omitzero"`
	// Reason says why it was refused, or went back.
	Reason string `json:"reason,omitempty"`
}

// UnderWay reports whether it has yet to end.
func (p Progress) UnderWay() bool {
	return p.Stage == Verifying || p.Stage == OnTrial || p.Stage == GoingBack
}

// state is all that decides which version runs. Every release reads every other's,
// so its keys keep their meaning.
type state struct {
	Progress
	// Kept is the last bundle that passed its trial, if any.
	Kept Release `json:"kept,omitzero"`
	// Format is the data's, as the version before the trial reads it.
	Format int `json:"format"`
}

const stateFile = "state.json"

// state reads what is so now. The updater holds a lock on each state that it
// writes, so a trial ends with the updater, be that by a kill or a power cut.
func (h Home) state() state {
	s, held := h.written()
	switch {
	case held || !s.UnderWay():
	case s.Stage == Verifying:
		s.Stage, s.Reason = Refused, interrupted
	case s.Stage == OnTrial:
		s.Stage, s.Reason = WentBack, interrupted
	default:
		s.Stage = WentBack
	}
	return s
}

const interrupted = "the update was interrupted"

// written is the state in the file. With none that can be read, the package runs.
func (h Home) written() (s state, held bool) {
	for h.Dir != "" {
		file, err := os.Open(h.path(stateFile))
		if err != nil {
			break
		}
		// Asked so, only a writer's lock counts, and only root can take one.
		lock := unix.Flock_t{Type: unix.F_RDLCK}
		held = unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
		var info unix.Stat_t
		replaced := unix.Fstat(int(file.Fd()), &info) == nil && info.Nlink == 0
		text, _ := io.ReadAll(file)
		file.Close()
		if replaced {
			continue // Its lock may have moved on to the next.
		}
		if json.Unmarshal(text, &s) == nil {
			return s, held
		}
		break
	}
	return state{}, false
}

// write replaces the state, and returns the file whose being open holds it.
func (h Home) write(s state) (_ *os.File, err error) {
	pending, err := renameio.NewPendingFile(h.path(stateFile), renameio.WithTempDir(h.Dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return nil, err
	}
	defer pending.Cleanup() //nolint:errcheck // only a temporary file is left
	held, err := os.OpenFile(pending.Name(), os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		// Before others may open it, as a reader's lock would stand in the way.
		func() error { return unix.FcntlFlock(held.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) },
		func() error { return json.NewEncoder(pending).Encode(s) },
		func() error { return pending.Chmod(0o644) },
		pending.CloseAtomicallyReplace,
		h.sync,
	} {
		if err := step(); err != nil {
			held.Close()
			return nil, err
		}
	}
	return held, nil
}
