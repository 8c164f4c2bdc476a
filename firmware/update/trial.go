package update

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// Recognition is the part that must work, whether or not it did before.
const Recognition = "recognition"

// Vitals are what a daemon says of itself. Each release asks them of the next,
// so the fields and the parts keep their names.
type Vitals struct {
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Parts holds each one's fault, which is empty if it works.
	Parts map[string]string `json:"parts"`
}

// Service is the daemon, as the updater reaches it.
type Service interface {
	// Restart need not wait for the start.
	Restart() error
	Vitals(context.Context) (Vitals, error)
	// Crashes counts the times that it was started again unasked. A Restart may set that back to 0.
	Crashes(context.Context) (int, error)
}

// Trial is what a new version must do: within Limit, stay healthy for Steady.
type Trial struct{ Limit, Steady time.Duration }

// run returns why the version has failed, if it has.
func (t Trial) run(ctx context.Context, service Service, version string, before Vitals) error {
	// The doors are unattended while it is down, so they do not wait out the limit.
	const crashesAllowed = 1
	var started, healthySince time.Time
	earlierCrashes := math.MaxInt
	return t.await(ctx, func(ctx context.Context) error {
		if crashes, err := service.Crashes(ctx); err == nil {
			if earlierCrashes = min(earlierCrashes, crashes); crashes-earlierCrashes > crashesAllowed {
				return errKeepsStopping
			}
		}
		now, err := vitalsOf(ctx, service, version)
		if err == nil {
			err = now.noWorseThan(before)
		}
		if err != nil {
			healthySince = time.Time{}
			return err
		}
		if healthySince.IsZero() || !now.Started.Equal(started) {
			started, healthySince = now.Started, time.Now()
		}
		if time.Since(healthySince) < t.Steady {
			return fmt.Errorf("it did not stay healthy for %s on end", t.Steady)
		}
		return nil
	})
}

// await checks until the check passes, or is errKeepsStopping. Past the limit, it returns the last failure.
func (t Trial) await(parent context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(parent, t.Limit)
	defer cancel()
	for failure := errNoAnswer; ; {
		err := check(ctx)
		if err == nil || errors.Is(err, errKeepsStopping) {
			return err
		} else if ctx.Err() == nil {
			failure = err
		}
		select {
		case <-time.After(min(t.Steady/5, 5*time.Second)):
		case <-ctx.Done():
			if parent.Err() != nil {
				return errors.New(interrupted)
			}
			return failure
		}
	}
}

var (
	errNoAnswer      = errors.New("it did not start, or did not answer; see `journalctl -u lintel`")
	errKeepsStopping = errors.New("it keeps stopping; see `journalctl -u lintel`")
)

func vitalsOf(ctx context.Context, service Service, version string) (Vitals, error) {
	v, err := service.Vitals(ctx)
	if err != nil || v.Version != version {
		return v, errNoAnswer
	}
	return v, nil
}

// noWorseThan lets off whatever was already down.
func (v Vitals) noWorseThan(before Vitals) error {
	required := []string{Recognition}
	for _, part := range slices.Sorted(maps.Keys(before.Parts)) {
		if before.Parts[part] == "" {
			required = append(required, part)
		}
	}
	for _, part := range required {
		if fault, there := v.Parts[part]; !there {
			return fmt.Errorf("%s: gone", part)
		} else if fault != "" {
			return fmt.Errorf("%s: %s", part, fault)
		}
	}
	return nil
}
