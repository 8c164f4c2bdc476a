package gpio

import "time"

// debouncer passes on only a level that lasted for period. It goes by the times
// that it is told, so a busy board neither loses a press nor invents one.
type debouncer struct {
	period  time.Duration
	settled bool
	latest  Change
}

// due is when the latest level will have lasted, if it is a new one.
func (d *debouncer) due() (at time.Time, pending bool) {
	return d.latest.At.Add(d.period), d.latest.Active != d.settled
}

// see takes the level at some time, and returns a change that had lasted by then.
func (d *debouncer) see(now Change) (change Change, ok bool) {
	if due, pending := d.due(); pending && !now.At.Before(due) {
		change, ok, d.settled = d.latest, true, d.latest.Active
	}
	if now.Active != d.latest.Active {
		d.latest = now
	}
	return change, ok
}
