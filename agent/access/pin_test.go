package access

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/secret"
)

var right, wrong = secret.New("739204"), secret.New("739205")

func (s *site) setPIN(person, pin string) NewPIN {
	set, err := s.SetPIN(person, secret.New(pin))
	require.NoError(s, err)
	return set
}

// stop ends the daemon's part in the book, as a stop does.
func (s *site) stop() (fault error) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	require.NoError(s, s.Run(ctx, func(err error) { fault = err }))
	return fault
}

func TestWrongPINsLockAPersonOut(t *testing.T) {
	s, now := newSite(t), time.Now()
	ada, bob := s.add("Ada", Edit{}), s.add("Bob", Edit{})
	require.Equal(t, NoPIN, s.CheckPIN(ada, secret.Text{}, now))
	s.setPIN(ada, right.Reveal())
	s.setPIN(bob, "4071")
	guess := func(times int) {
		for range times {
			require.Equal(t, WrongPIN, s.CheckPIN(ada, wrong, now))
		}
	}
	guess(4)
	require.Empty(t, s.CheckPIN(ada, right, now))
	guess(5)
	require.Equal(t, LockedOut, s.CheckPIN(ada, right, now))
	require.Empty(t, s.CheckPIN(bob, secret.New("4071"), now))

	require.NoError(t, s.stop())
	s.restart()
	require.True(t, s.edit(ada, Edit{}).LockedOut)
	require.Equal(t, LockedOut, s.CheckPIN(ada, right, now.Add(14*time.Minute)))
	now = time.Now().Add(15 * time.Minute)
	guess(1)
	require.Equal(t, LockedOut, s.CheckPIN(ada, right, now))

	now = now.AddDate(-1, 0, 0) // a clock that is put back locks nobody out for a year
	require.Equal(t, LockedOut, s.CheckPIN(ada, right, now))
	require.Empty(t, s.CheckPIN(ada, right, now.Add(15*time.Minute)))
}

func TestAKeypadAllowsFewGuessesHoweverManyPeoplePass(t *testing.T) {
	s, start := newSite(t), time.Now()
	s.setPIN(s.add("Ada", Edit{}), right.Reveal())
	guesses := 0
	for second := 0; second < 24*3600; second += 10 {
		now := start.Add(time.Duration(second) * time.Second)
		s.PINHolder("front", right, now)
		if _, reason := s.PINHolder("front", wrong, now); reason == WrongPIN {
			guesses++
		}
	}
	require.Equal(t, 297, guesses)
	_, reason := s.PINHolder("lab", right, start)
	require.Empty(t, reason)
	_, reason = s.PINHolder("front", right, start)
	require.Equal(t, LockedOut, reason)
	require.NoError(t, s.EndLockOuts())
	_, reason = s.PINHolder("front", right, start)
	require.Empty(t, reason)
}

func TestALockOutHoldsWhenItCannotBeStored(t *testing.T) {
	s, now := newSite(t), time.Now()
	ada := s.add("Ada", Edit{})
	s.setPIN(ada, right.Reveal())
	require.NoError(t, s.people.Close())
	require.NoError(t, s.stop(), "with nothing to store, nothing is written")
	for range 5 {
		s.CheckPIN(ada, wrong, now)
	}
	require.ErrorContains(t, s.stop(), "cannot be stored")
	require.ErrorContains(t, s.stop(), "cannot be stored")
	require.Equal(t, LockedOut, s.CheckPIN(ada, right, now))
}

func TestASharedPINOpensAloneForNobody(t *testing.T) {
	s, now := newSite(t), time.Now()
	ada, bob := s.add("Ada", Edit{}), s.add("Bob", Edit{})
	require.Equal(t, NewPIN{Alone: true}, s.setPIN(ada, right.Reveal()))
	require.Equal(t, NewPIN{Alone: true}, s.setPIN(ada, right.Reveal()))
	set := s.setPIN(bob, right.Reveal())
	require.False(t, set.Alone)
	require.Equal(t, ada, set.Displaced)
	require.NotContains(t, set.Warning, "Ada")
	require.Empty(t, s.CheckPIN(ada, right, now)+s.CheckPIN(bob, right, now))

	// Bob still knows it.
	require.NoError(t, s.ClearPIN(bob))
	s.restart()
	holder, reason := s.PINHolder("front", right, now)
	require.Equal(t, WrongPIN, reason)
	require.Empty(t, holder)
	require.Equal(t, PINSecondFactor, s.edit(ada, Edit{}).PIN)
}

func TestPINsThatOpenAloneGrowWithTheirNumber(t *testing.T) {
	s, now := newSite(t), time.Now()
	drawn := map[string]string{}
	for i := range 12 {
		person := s.add(fmt.Sprint("person ", i), Edit{})
		pin := s.setPIN(person, "").Drawn
		require.Len(t, pin, 6+i/10)
		drawn[pin] = person
	}
	s.restart()
	for pin, person := range drawn {
		holder, _ := s.PINHolder("front", secret.New(pin), now)
		require.Equal(t, person, holder)
	}
	ada := s.add("Ada", Edit{})
	require.Contains(t, s.setPIN(ada, "4071").Warning, "needs 7 digits")
	_, reason := s.PINHolder("front", secret.New("4071"), now)
	require.Equal(t, WrongPIN, reason)
	require.True(t, s.setPIN(ada, "40719283").Alone)
}

func TestPINsThatAnyoneWouldTryAreRefused(t *testing.T) {
	for _, pin := range []string{"123", "1234567890123", "12a4", "4 71", "１２９４", "0000", "1234", "7890", "654321", "1212", "123123"} {
		require.Error(t, checkPIN(pin), pin)
	}
	for _, pin := range []string{"0071", "1243", "121213", "739204739205"} {
		require.NoError(t, checkPIN(pin), pin)
	}
}
