package control

import "time"

// Recheck has the doors heed Held now, and not within a second.
func (c *Controller) Recheck() {
	for _, e := range c.all() {
		e.Redrive()
	}
}

func (c *Controller) held() error {
	if c.Held == nil {
		return nil
	}
	return c.Held()
}

func (e *entrance) isDown() bool { return e.lockedDown.Load() || e.site.held() != nil }

// followLockdown is called with the entrance's lock held.
func (e *entrance) followLockdown(now time.Time) {
	if down := e.isDown(); down != e.machine.State().Lockdown {
		e.machine.SetLockdown(now, down)
	}
}
