package auth

import (
	"maps"
	"time"

	"golang.org/x/time/rate"

	"lintel/agent/refusal"
)

// suspect is something whose wrong guesses are counted: it has burst of them,
// and regains one each time that every passes.
type suspect struct {
	key   string
	burst int
	every time.Duration
}

func address(from string) suspect { return suspect{"address " + from, 10, 30 * time.Second} }

// guessedAt regains faster than an address, so that one address cannot lock its owner out.
func guessedAt(name string) suspect { return suspect{"name " + digest(name), 20, 20 * time.Second} }

// maxSuspects bounds the memory. While it is reached, new suspects are refused.
const maxSuspects = 4096

type attempts map[string]*rate.Limiter

// try runs guess, unless one of the suspects has guessed wrong too often.
func (a attempts) try(guess func() error, suspects ...suspect) error {
	maps.DeleteFunc(a, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= float64(l.Burst()) })
	for _, s := range suspects {
		if l := a[s.key]; l != nil && l.Tokens() < 1 || l == nil && len(a) >= maxSuspects {
			return refusal.TooMany.Errorf("too many wrong attempts; try again in half a minute")
		}
	}
	wrong := guess()
	if wrong == nil {
		return nil
	}
	for _, s := range suspects {
		if a[s.key] == nil {
			a[s.key] = rate.NewLimiter(rate.Every(s.every), s.burst)
		}
		a[s.key].Allow()
	}
	return wrong
}
