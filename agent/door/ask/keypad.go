package ask

import (
	"time"

	"lintel/secret"
)

const (
	// keysLapse is the pause after which a half-typed PIN is forgotten, so that it spoils nobody else's.
	keysLapse = 5 * time.Second
	// maxKeys is longer than any PIN.
	maxKeys = 32
)

// keypad gathers digits up to a #. A * starts again.
type keypad struct {
	digits  secret.Text
	pressed time.Time
}

// press returns the PIN that this key completes, if it does.
func (k *keypad) press(now time.Time, key rune) (pin secret.Text) {
	digits := k.digits.Reveal()
	if now.Sub(k.pressed) > keysLapse {
		digits = ""
	}
	switch {
	case key == '#':
		pin, digits = secret.New(digits), ""
	case key == '*':
		digits = ""
	case len(digits) < maxKeys:
		digits += string(key)
	}
	*k = keypad{secret.New(digits), now}
	return pin
}
