package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"lintel/store"
)

const lockFile = "lock"

// ErrBusy is the refusal of a second update.
var ErrBusy = errors.New("another update is under way; wait for it to end")

// Updater is root's side. It reads only the bundle, the keys and its own home.
type Updater struct {
	Home    Home
	Running Release
	// SettingsFile, if any, is the one that names KeyFile.
	KeyFile, SettingsFile string
	Trial                 Trial
	Service               Service
	Log                   *slog.Logger

	state state
	held  *os.File
}

// Install takes a bundle through to the end. It calls answer once, as soon as the
// bundle has been refused or is on trial.
func (u *Updater) Install(ctx context.Context, bundle io.Reader, answer func(Progress)) error {
	began := time.Now().UTC()
	refuse := func(cause error) error {
		answer(Progress{Stage: Refused, Began: began, Reason: cause.Error()})
		return fmt.Errorf("refused: %w", cause)
	}
	leave, err := u.enter(ctx)
	if err != nil {
		return refuse(err)
	}
	defer leave()

	u.state.Progress, u.state.Format = Progress{Began: began}, store.Format
	if err := u.place(bundle); err != nil {
		return refuse(errors.Join(err, u.sweep(), u.advance(Refused, err)))
	}
	before, _ := u.Service.Vitals(ctx) // If it is down, nothing else need work.
	if err := u.advance(OnTrial, nil); err != nil {
		return refuse(errors.Join(err, u.sweep()))
	}
	answer(u.state.Progress)
	if err := u.try(ctx, before); err != nil {
		return errors.Join(fmt.Errorf("went back: %w", err), u.goBack(ctx, err))
	}
	return u.sweep()
}

// Recover finishes what a killed updater has left. It does nothing while one runs.
func (u *Updater) Recover(ctx context.Context) error {
	leave, err := u.enter(ctx)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	leave()
	return nil
}

// enter takes the home for this process alone, and leaves no earlier update unfinished.
func (u *Updater) enter(ctx context.Context) (leave func(), err error) {
	if u.Home.Dir == "" {
		return nil, ErrNotInstalled
	}
	lock := flock.New(u.Home.path(lockFile), flock.SetPermissions(0o600))
	// The one before may be just leaving.
	briefly, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(briefly, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	leave = func() {
		u.held.Close()
		_ = lock.Unlock()
	}
	if err := u.tidy(ctx); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

func (u *Updater) tidy(ctx context.Context) error {
	left, _ := u.Home.written()
	if left.Stage == OnTrial || left.Stage == GoingBack {
		// After a power cut it runs already.
		if _, down := vitalsOf(ctx, u.Service, u.Running.Version); down != nil {
			u.Log.Warn("an update was interrupted, so the version before it is started", "update", left.Version)
			if err := u.Service.Restart(); err != nil {
				return err
			}
		}
	}
	u.state = u.Home.state()
	if err := u.removeUnused(); err != nil || !left.UnderWay() {
		return err
	}
	return u.advance(u.state.Stage, nil)
}

// place puts a bundle's files beside the running ones.
func (u *Updater) place(r io.Reader) error {
	if u.SettingsFile != "" {
		if err := checkGuarded(u.SettingsFile); err != nil {
			return fmt.Errorf("the configuration, which names the key, is not trusted: %w", err)
		}
	}
	keys, err := ReadKeys(u.KeyFile)
	if err != nil {
		return err
	}
	bundle, err := Open(r, keys)
	if err != nil {
		return err
	}
	u.state.Version = bundle.Version
	if u.state.Kept != u.Running && u.state.Kept.Replaces(u.Running) != nil {
		u.state.Kept = Release{} // The package has overtaken it.
	}
	// Another update may have ended since this program was started.
	if err := bundle.Replaces(cmp.Or(u.state.Kept, u.Running)); err != nil {
		return err
	}
	if err := errors.Join(u.advance(Verifying, nil), u.removeUnused()); err != nil {
		return err
	}
	// What is unpacked is this copy, which nobody else can change once it has been checked.
	archive, err := os.CreateTemp(u.Home.Dir, ".archive")
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := errors.Join(os.Remove(archive.Name()), bundle.copyArchive(archive)); err != nil {
		return err
	}
	u.Log.Info("unpacking", "update", bundle.Version)
	if err := u.unpack(io.NewSectionReader(archive, 0, bundle.Size)); err != nil {
		return fmt.Errorf("the bundle cannot be unpacked: %w", err)
	}
	return u.Home.sync()
}

func (u *Updater) unpack(archive io.Reader) error {
	dir := u.Home.path(versionsFolder, u.state.Version)
	if err := os.MkdirAll(filepath.Join(dir, libraries), 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := unpack(archive, root); err != nil {
		return err
	}
	return root.Symlink(u.Home.Dir, homeLink)
}

// try runs the new version, and keeps it if it passes.
func (u *Updater) try(ctx context.Context, before Vitals) error {
	if err := u.Service.Restart(); err != nil {
		return err
	}
	u.Log.Info("watching", "update", u.state.Version, "limit", u.Trial.Limit)
	if err := u.Trial.run(ctx, u.Service, u.state.Version, before); err != nil {
		return err
	}
	kept := u.state.Kept
	u.state.Kept = Release{u.state.Version, u.Running.System, u.Running.Arch}
	err := u.advance(Installed, nil)
	if err != nil {
		u.state.Kept = kept
	}
	return err
}

func (u *Updater) goBack(ctx context.Context, cause error) error {
	if err := u.advance(GoingBack, cause); err != nil {
		// Letting go of the state ends the trial just as well, and needs no room on the disk.
		u.held.Close()
		return errors.Join(err, u.Service.Restart())
	}
	if err := u.Service.Restart(); err != nil {
		return err
	}
	u.Log.Info("waiting for the version before", "version", u.Running.Version)
	if err := u.Trial.await(ctx, func(ctx context.Context) error {
		_, err := vitalsOf(ctx, u.Service, u.Running.Version)
		return err
	}); err != nil && ctx.Err() == nil {
		u.state.Reason += fmt.Sprintf("; and %s does not answer either", u.Running.Version)
	}
	return errors.Join(u.sweep(), u.advance(WentBack, nil))
}

// advance puts the next stage on the disk.
func (u *Updater) advance(stage Stage, cause error) error {
	if u.state.Stage = stage; cause != nil {
		u.state.Reason = cause.Error()
	}
	u.Log.Info("stage", "stage", stage, "update", u.state.Version)
	held, err := u.Home.write(u.state)
	if err != nil {
		return fmt.Errorf("recording the update's state: %w", err)
	}
	u.held.Close()
	u.held = held
	return nil
}

func (u *Updater) sweep() error {
	u.Log.Info("removing what is no longer used")
	return u.removeUnused()
}

// removeUnused removes every bundle but the kept one, and what a kill has left half written.
func (u *Updater) removeUnused() (err error) {
	versions, _ := filepath.Glob(u.Home.path(versionsFolder, "*"))
	temporary, _ := filepath.Glob(u.Home.path(".*"))
	for _, path := range append(versions, temporary...) {
		if filepath.Base(path) != u.state.Kept.Version {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
