package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Lockdown begins or ends it, at every door if name is empty.
func (c *Controller) Lockdown(_ context.Context, name string, on bool) error {
	if on {
		_, _ = c.setLockdown(name, on) // The locks do not wait for the disk.
	} else if err := c.held(); err != nil {
		return err
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	picked, err := c.setLockdown(name, on)
	if err != nil {
		return err
	}
	c.everywhere = on && (name == "" || c.everywhere)
	if !on && name == "" {
		err = c.lockdowns.forget(c.lockdowns.gone(c.configured))
	}
	return errors.Join(err, c.save(picked))
}

func (c *Controller) setLockdown(name string, on bool) ([]*entrance, error) {
	picked, err := c.pick(name)
	for _, e := range picked {
		if !e.do(func(now time.Time) { e.lockedDown.Store(on); e.followLockdown(now) }) {
			err = errStopped
		}
	}
	return picked, err
}

// save writes these doors' lockdowns, and the site's. The caller holds saving.
func (c *Controller) save(entrances []*entrance) (failed error) {
	if len(entrances) == 0 {
		return nil
	}
	siteErr := c.lockdowns.save(everyDoor, c.everywhere)
	for _, e := range entrances {
		on := e.lockedDown.Load()
		err := cmp.Or(c.lockdowns.save(e.name, on), siteErr)
		if e.saved = err == nil; !on && !c.lockdowns.holds(e.name) {
			err = nil // No file says the same as an empty one.
		}
		if e.Fault("lockdown", err); err != nil {
			failed = errors.Join(failed, fmt.Errorf("door %s: %w", e.name, err))
		}
	}
	return failed
}

func (c *Controller) unsaved() []*entrance {
	return slices.DeleteFunc(slices.Clone(c.all()), func(e *entrance) bool { return e.saved })
}

// keepSaving tries again whatever could not be saved.
func (c *Controller) keepSaving(ctx context.Context) {
	for again := time.Tick(10 * time.Second); ; {
		select {
		case <-again:
			c.saving.Lock()
			_ = c.save(c.unsaved()) // Each failure is a fault.
			c.saving.Unlock()
		case <-ctx.Done():
			return
		}
	}
}

// everyDoor stands for the site among the lockdowns. No door can have this name.
const everyDoor = "_all"

// lockdowns is a folder with a file for each door, whose length is the flag.
// Changing a length takes no space, so it works on a full disk, and no power
// cut can leave it half done.
type lockdowns string

func lockdownsIn(dataDir string) lockdowns { return lockdowns(filepath.Join(dataDir, "lockdown")) }

func (l lockdowns) holds(door string) bool { return l.has(door) || l.has(everyDoor) }

// has takes a flag that cannot be read for one that is set.
func (l lockdowns) has(door string) bool {
	info, err := os.Stat(filepath.Join(string(l), door))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size() > 0)
}

func (l lockdowns) save(door string, on bool) error {
	if err := l.write(door, on); err != nil {
		return fmt.Errorf("the lockdown's state could not be saved, and a restart would undo it: %w", err)
	}
	return nil
}

func (l lockdowns) write(door string, on bool) error {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(string(l), door), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	var length int64
	if on {
		length = 1
	}
	return errors.Join(file.Truncate(length), file.Sync(), file.Close())
}
