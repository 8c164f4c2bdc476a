package osdp

import (
	"errors"
	"slices"
	"time"

	"lintel/firmware/wiegand"
)

// How long a card may wait: each from its offer, but the verdict from its receipt.
const (
	fetchWithin   = time.Second
	resendWithin  = 2 * time.Second // leaves room for one retry by a slow panel
	verdictWithin = 3 * time.Second
)

var (
	errNotFetched  = errors.New("the card was dropped, as the panel did not ask for it within a second")
	errUnconfirmed = errors.New("the card was sent, but the panel did not confirm it; check the RS-485 wiring")
	errInterrupted = errors.New("the card was dropped, as the link to the panel was interrupted")
)

type outcome struct {
	verdict Verdict
	err     error
}

// card is one card's trip to the panel.
type card struct {
	frame             wiegand.Frame
	offered, received time.Time
	scolded           bool // the buzzer's word counts only if the LED says nothing
	ambiguous         bool // a verdict may be meant for the card before
	done              chan outcome
}

func newCard(frame wiegand.Frame, now time.Time) *card {
	return &card{frame: frame, offered: now, done: make(chan outcome, 1)}
}

// tray holds the cards on their way. Each leaves it with exactly one outcome.
type tray struct {
	waiting []*card
	sent    *card // in the last reply
	judged  *card // with the panel, which has given no verdict yet
}

// take gives the next card to send, if there is one.
func (t *tray) take() *card {
	if len(t.waiting) > 0 {
		t.sent, t.waiting = t.waiting[0], t.waiting[1:]
	}
	return t.sent
}

// confirm notes that the panel has had the last reply.
func (t *tray) confirm(now time.Time) {
	if t.sent == nil {
		return
	}
	t.sent.received, t.sent.ambiguous = now, t.judged != nil
	t.decide(Unknown)
	t.judged, t.sent = t.sent, nil
}

func (t *tray) decide(verdict Verdict) {
	if t.judged == nil {
		return
	}
	if t.judged.ambiguous {
		verdict = Unknown
	}
	t.judged.done <- outcome{verdict: verdict}
	t.judged = nil
}

// expire ends the waits that have run out, except that of the card in the last reply.
func (t *tray) expire(now time.Time) {
	t.dropWaiting(errNotFetched, func(c *card) bool { return now.Sub(c.offered) > fetchWithin })
	switch {
	case t.judged == nil || now.Sub(t.judged.received) <= verdictWithin:
	case t.judged.scolded:
		t.decide(Denied)
	default:
		t.decide(Unknown)
	}
}

func (t *tray) dropWaiting(why error, drop func(*card) bool) {
	t.waiting = slices.DeleteFunc(t.waiting, func(c *card) bool {
		if !drop(c) {
			return false
		}
		c.done <- outcome{Unknown, why}
		return true
	})
}

func (t *tray) dropSent() {
	if t.sent != nil {
		t.sent.done <- outcome{Unknown, errUnconfirmed}
		t.sent = nil
	}
}

// empty gives up on every card.
func (t *tray) empty(why error) {
	t.dropWaiting(why, func(*card) bool { return true })
	t.dropSent()
	t.decide(Unknown)
}
