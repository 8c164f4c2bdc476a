package osdp

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"time"
)

// offlineAfter is how long either end of a link waits for the other.
const offlineAfter = 8 * time.Second

// device is the reader's half of the protocol: a state machine that is told
// the time, and touches no port.
type device struct {
	identity
	serial        uint32
	mayCommission bool
	save          func(identity) error

	scanner   scanner
	last      *exchange
	challenge *session // until the panel proves that it has the key
	session   *session

	tray      tray
	lamp      lamp
	tamper    bool
	statusDue bool

	contact contact
	reached time.Time // when contact last grew
	refusal error     // why the panel's last change was refused
	trusted time.Time // the last command under the reader's own key
}

// exchange is a command and its reply, kept in case the panel asks again.
type exchange struct {
	command, reply frame
	at             time.Time
}

func (d *device) commissioning() bool { return d.mayCommission && d.key.IsZero() }

// secure reports whether a channel is open under a key that is not the public one.
func (d *device) secure() bool { return d.session != nil && !d.key.IsZero() }

// offer puts a card out for the next poll.
func (d *device) offer(c *card) error {
	d.tick(c.offered)
	if !d.secure() {
		return d.diagnose()
	}
	d.tray.waiting = append(d.tray.waiting, c)
	return nil
}

// withdraw sees that a card is not sent, or not again.
func (d *device) withdraw(c *card) {
	d.tray.dropWaiting(errInterrupted, func(other *card) bool { return other == c })
	if d.tray.sent == c {
		// A panel that asks again has not had the reply, so another can take its place.
		d.last.reply = d.session.seal(replyTo(d.last.command, ack))
		d.tray.dropSent()
	}
}

// tick lets time pass.
func (d *device) tick(now time.Time) {
	d.tray.expire(now)
	if c := d.tray.sent; c != nil && now.Sub(c.offered) > resendWithin {
		d.withdraw(c)
	}
	if d.last != nil && now.Sub(d.last.at) > offlineAfter {
		d.reset()
	}
}

// reset makes the panel start afresh.
func (d *device) reset() {
	d.last = nil
	d.endSession()
}

func (d *device) endSession() {
	d.session, d.challenge = nil, nil
	d.tray.empty(errInterrupted)
}

// receive takes bytes from the bus, and returns those to send.
func (d *device) receive(chunk []byte, now time.Time) []byte {
	d.tick(now)
	// Replies are other readers', or the echo of our own.
	commands := slices.DeleteFunc(d.scanner.scan(chunk), func(f frame) bool { return f.address&fromPD != 0 })
	if d.scanner.noise > noiseLimit {
		d.reach(noise, now)
	}
	if len(commands) == 0 {
		return nil
	}
	// The panel has given up on any but its last command, and a reply would collide.
	command := commands[len(commands)-1]
	switch {
	case d.last != nil && command.sequence != 0 && bytes.Equal(command.bytes(), d.last.command.bytes()):
		return onWire(d.last.reply)
	case int(command.address) != d.Address && command.address != broadcast:
		d.reach(otherReaders, now)
		return nil
	case command.sequence == 0:
		d.reset()
	case d.last != nil && command.sequence != d.last.command.sequence%3+1:
		d.reset()
		// A panel that loses its session opens another at once, but may rest for minutes after nakSequence.
		if command.macSize() == 0 {
			return onWire(replyTo(command, nak(nakSequence)))
		}
	}
	d.last = &exchange{command, d.answer(command, now), now}
	return onWire(d.last.reply)
}

func onWire(f frame) []byte { return append([]byte{mark}, f.bytes()...) }

func replyTo(command frame, m message) frame {
	return frame{address: command.address | fromPD, sequence: command.sequence, crc: command.crc, message: m}
}

func (d *device) answer(command frame, now time.Time) frame {
	kind, session, challenge := command.blockType(), d.session, d.challenge
	if session != nil && (kind == blockCommand || kind == blockSecretCommand) {
		if m, ok := session.open(command); ok {
			if d.secure() {
				d.refusal = nil
			}
			d.tray.confirm(now)
			reply := d.obey(m, kind == blockSecretCommand)
			if !d.key.IsZero() {
				d.trusted, d.contact = now, silence
			}
			return session.seal(replyTo(command, reply))
		}
	}

	d.endSession()
	switch {
	case command.block == nil:
		d.reach(inTheClear, now)
		// Some panels open with a poll, and go no further if it is refused.
		opening := command.code == cmdPoll && command.sequence == 0
		if opening || command.code == cmdID || command.code == cmdCapabilities || d.commissioning() {
			return replyTo(command, d.obey(command.message, false))
		}
	case kind == blockChallenge && command.code == cmdChallenge:
		d.reach(wrongKey, now)
		return d.answerChallenge(command)
	case kind == blockPanelCryptogram && command.code == cmdCryptogram && challenge != nil:
		if subtle.ConstantTimeCompare(command.data, challenge.panelCryptogram) != 1 {
			return replyTo(command, nak(nakCryptogram))
		}
		d.session, d.statusDue = challenge, true
		reply := replyTo(command, message{replyFirstMAC, challenge.sent})
		reply.block = []byte{blockFirstMAC, 1}
		return reply
	}
	return replyTo(command, nak(nakInsecure))
}

func (d *device) answerChallenge(command frame) frame {
	if len(command.block) != 2 || len(command.data) != randomSize {
		return replyTo(command, nak(nakLength))
	}
	var key []byte
	if choice := command.block[1]; choice != 0 {
		key, _ = parseKey(d.key)
	} else if d.commissioning() {
		key = []byte(defaultKey)
	}
	if key == nil {
		return replyTo(command, nak(nakInsecure))
	}
	random := make([]byte, randomSize)
	rand.Read(random)
	d.challenge = newSession(key, command.data, random)
	reply := replyTo(command, message{replyCryptogram, slices.Concat(d.describe()[:8], random, d.challenge.readerCryptogram)})
	reply.block = []byte{blockReaderCryptogram, command.block[1]}
	return reply
}
