package update

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// board is an updater, and a stand-in for the service that runs whatever the home chooses.
type board struct {
	Updater
	owner
	ctx      context.Context
	packaged Release
	restarts int
	runs     string
	// ails changes what the new version says of itself, some time after its start.
	ails    func(v *Vitals, age time.Duration)
	started time.Time
	// crashes is systemd's count, some time after a start.
	crashes func(age time.Duration) int
}

func newBoard(t *testing.T) *board {
	b := &board{owner: newOwner(), ctx: t.Context(), packaged: Release{"v1.0.0", "debian12", "arm64"}, runs: "v1.0.0"}
	b.Updater = Updater{
		Home: Home{Dir: t.TempDir()}, Running: b.packaged, KeyFile: filepath.Join(t.TempDir(), "update.pub"),
		Trial: Trial{time.Minute, time.Millisecond}, Service: b, Log: slog.New(slog.DiscardHandler),
	}
	require.NoError(t, errors.Join(os.WriteFile(b.KeyFile, []byte(b.public.String()+"\n"), 0o644), os.Chmod(filepath.Dir(b.KeyFile), 0o755)))
	return b
}

func (b *board) Restart() error {
	b.restarts++
	if b.runs, b.started = b.Home.choose(b.packaged, false), time.Now(); b.runs == "" {
		b.runs = b.packaged.Version
	}
	return nil
}

func (b *board) Vitals(context.Context) (Vitals, error) {
	v := Vitals{b.runs, b.started, map[string]string{Recognition: "", "camera front": "", "broker": "not connected"}}
	if b.ails != nil && b.runs != b.Running.Version {
		b.ails(&v, time.Since(b.started))
	}
	return v, nil
}

func (b *board) Crashes(context.Context) (int, error) {
	if b.crashes == nil {
		return 0, errors.New("systemd does not answer")
	}
	return b.crashes(time.Since(b.started)), nil
}

func (b *board) install(bundle []byte) Progress {
	_ = b.Install(b.ctx, bytes.NewReader(bundle), func(Progress) {})
	return b.Home.Progress()
}

func TestWhatATrialHoldsAgainstAVersion(t *testing.T) {
	for name, c := range map[string]struct {
		ails   func(v *Vitals, age time.Duration)
		reason string
	}{
		"the broker was down already": {func(*Vitals, time.Duration) {}, ""},
		"the camera is slow to come": {func(v *Vitals, age time.Duration) {
			if age < 2*time.Minute {
				v.Parts["camera front"] = "no frame"
			}
		}, ""},
		"it never answers":    {func(v *Vitals, _ time.Duration) { *v = Vitals{} }, "did not start"},
		"it is mislabelled":   {func(v *Vitals, _ time.Duration) { v.Version = "v1.0.5" }, "did not start"},
		"it cannot recognise": {func(v *Vitals, _ time.Duration) { v.Parts[Recognition] = "blind" }, "recognition: blind"},
		"it forgets a camera": {func(v *Vitals, _ time.Duration) { delete(v.Parts, "camera front") }, "camera front: gone"},
		"it fails later": {func(v *Vitals, age time.Duration) {
			if age > 40*time.Second {
				v.Parts["camera front"] = "no frame"
			}
		}, "camera front: no frame"},
		"it keeps crashing": {func(v *Vitals, age time.Duration) { v.Started = v.Started.Add(age.Truncate(30 * time.Second)) }, "did not stay healthy"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBoard(t)
				b.Trial, b.ails = Trial{3 * time.Minute, 45 * time.Second}, c.ails
				p := b.install(b.bundle(next, programs()...))
				require.Contains(t, p.Reason, c.reason)
				if c.reason == "" {
					require.Equal(t, []any{Installed, "v1.1.0", 1}, []any{p.Stage, b.runs, b.restarts})
				} else {
					require.Equal(t, []any{WentBack, "v1.0.0", 2}, []any{p.Stage, b.runs, b.restarts})
					require.Equal(t, []string{lockFile, stateFile}, filesIn(b.Home.Dir))
				}
			})
		})
	}
}

func TestAVersionThatKeepsStoppingGoesBackAtOnce(t *testing.T) {
	const pause = 3 * time.Second
	for name, c := range map[string]struct {
		crashes func(age time.Duration) int
		end     Stage
		within  time.Duration
	}{
		"it cannot start":             {func(age time.Duration) int { return int(age / pause) }, WentBack, 10 * time.Second},
		"an old count is cleared":     {func(age time.Duration) int { return cmp.Or(int(age/pause), 500) }, WentBack, 10 * time.Second},
		"it stops once":               {func(age time.Duration) int { return min(1, int(age/pause)) }, Installed, time.Minute},
		"only the one before crashed": {func(time.Duration) int { return 500 }, Installed, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, began := newBoard(t), time.Now()
				b.Trial, b.crashes = Trial{3 * time.Minute, 45 * time.Second}, c.crashes
				require.Equal(t, c.end, b.install(b.bundle(next, programs()...)).Stage)
				require.LessOrEqual(t, time.Since(began), c.within)
			})
		})
	}
}

func TestAShutdownEndsATrial(t *testing.T) {
	b := newBoard(t)
	ctx, stop := context.WithCancel(t.Context())
	b.ctx, b.Trial.Steady, b.ails = ctx, 30*time.Second, func(*Vitals, time.Duration) { stop() }
	p := b.install(b.bundle(next, programs()...))
	require.Equal(t, []any{WentBack, interrupted, "v1.0.0"}, []any{p.Stage, p.Reason, b.runs})
}

func TestTheNewerOfPackageAndBundleRuns(t *testing.T) {
	b := newBoard(t)
	b.install(b.bundle(next, programs()...))
	for packaged, want := range map[Release]string{
		b.packaged: "v1.1.0", {"v1.1.0", "debian12", "arm64"}: "", {"v1.2.0", "debian12", "arm64"}: "", {"v1.0.0", "debian13", "arm64"}: "",
	} {
		require.Equal(t, want, b.Home.choose(packaged, false), packaged)
	}
	require.Contains(t, b.install(b.bundle("v1.0.5 debian12 arm64", programs()...)).Reason, "no newer", "by an updater that began before the last one ended")

	// A failure goes back to the kept bundle, and a success replaces it.
	b.Running.Version, b.Trial.Limit = "v1.1.0", 50*time.Millisecond
	b.ails = func(v *Vitals, _ time.Duration) {
		require.Equal(t, "v1.1.0", b.Home.choose(b.packaged, true))
		*v = Vitals{}
	}
	require.Equal(t, WentBack, b.install(b.bundle("v1.2.0 debian12 arm64", programs()...)).Stage)
	require.Equal(t, "v1.1.0", b.runs)
	b.ails, b.Trial.Limit = nil, time.Minute
	require.Equal(t, Installed, b.install(b.bundle("v1.3.0 debian12 arm64", programs()...)).Stage)
	require.NoDirExists(t, b.Home.path(versionsFolder, "v1.1.0"))

	// The distribution is upgraded, and the same version is needed for the new one.
	b.packaged.System = "debian13"
	b.Running = b.packaged
	require.Equal(t, Installed, b.install(b.bundle("v1.3.0 debian13 arm64", programs()...)).Stage)
}

func TestOnlyTheUpdatersOwnLockKeepsATrialAlive(t *testing.T) {
	b := newBoard(t)
	held, err := b.Home.write(state{Progress: Progress{Stage: OnTrial, Version: "v1.1.0"}})
	require.NoError(t, err)
	require.Equal(t, "v1.1.0", b.Home.choose(b.packaged, false))
	require.NoError(t, held.Close())

	reader, err := os.Open(b.Home.path(stateFile))
	require.NoError(t, err)
	defer reader.Close()
	require.NoError(t, unix.FcntlFlock(reader.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}))
	require.NoError(t, unix.Flock(int(reader.Fd()), unix.LOCK_EX))
	require.Empty(t, b.Home.choose(b.packaged, false))
	require.Equal(t, Installed, b.install(b.bundle(next, programs()...)).Stage)
}
