package osdp

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/firmware/wiegand"
	"lintel/secret"
)

const (
	siteKey  = "7c1e5a90d3b8f2466e0b9dc1a4357f82"
	otherKey = "e41907c25bd86a3f10fe72a9c8d34b65"
)

var (
	poll     = message{code: cmdPoll}
	theCard  = wiegand.Frame{Value: 1<<25 | 0xD41B81<<1, Len: 26}
	cardNews = message{replyCard, unhex("00011a00ea0dc080")}
)

func setKey(key []byte) message { return message{cmdSetKey, append([]byte{1, keySize}, key...)} }

// bench is a device, with a panel that can misbehave and a clock to set.
type bench struct {
	t require.TestingT
	*device
	now     time.Time
	diskErr error

	header  frame // of the next command
	channel *session
	sent    []byte
}

func newBench(t require.TestingT, key string) *bench {
	b := &bench{t: t, now: time.Unix(1e9, 0), header: frame{address: 5, crc: true}}
	b.device = &device{identity: identity{line{5, 9600}, secret.New(key)}, mayCommission: key == "", save: func(identity) error { return b.diskErr }}
	return b
}

func newSecureBench(t require.TestingT) *bench {
	b := newBench(t, siteKey)
	require.True(t, b.handshake(unhex(siteKey)))
	require.EqualValues(t, replyStatus, b.ask(poll).code)
	return b
}

func (b *bench) wait(d time.Duration) {
	b.now = b.now.Add(d)
	b.tick(b.now)
}

// command is the next command, sealed if the panel has a session.
func (b *bench) command(m message, block ...byte) frame {
	f := b.header
	b.header.sequence = f.sequence%3 + 1
	f.message, f.block = m, block
	if b.channel != nil {
		return b.channel.seal(f)
	}
	return f
}

func (b *bench) send(f frame) frame {
	b.sent = f.bytes()
	return b.resend()
}

func (b *bench) resend() frame {
	replies := new(scanner).scan(b.receive(b.sent, b.now))
	require.Len(b.t, replies, 1)
	return replies[0]
}

func (b *bench) read(reply frame) message {
	if reply.macSize() == 0 {
		b.channel = nil
		return reply.message
	}
	m, ok := b.channel.open(reply)
	require.True(b.t, ok)
	return m
}

func (b *bench) ask(m message) message { return b.read(b.send(b.command(m))) }

func (b *bench) handshake(key []byte) bool {
	b.channel, b.header.sequence = nil, 0
	choice, random := byte(1), []byte("panel's!")
	if string(key) == defaultKey {
		choice = 0
	}
	reply := b.send(b.command(message{cmdChallenge, random}, blockChallenge, choice))
	if reply.code != replyCryptogram {
		return false
	}
	channel := newSession(key, random, reply.data[8:16])
	reply = b.send(b.command(message{cmdCryptogram, channel.panelCryptogram}, blockPanelCryptogram, choice))
	if reply.code != replyFirstMAC {
		return false
	}
	b.channel, channel.received = channel, reply.data
	return true
}

func (b *bench) present() *card {
	c := newCard(theCard, b.now)
	require.NoError(b.t, b.offer(c))
	return c
}

func (b *bench) outcome(c *card) outcome {
	require.Len(b.t, c.done, 1)
	return <-c.done
}

func TestReplies(t *testing.T) {
	for name, c := range map[string]struct{ command, reply message }{
		"identity":              {message{cmdID, []byte{0}}, message{replyID, unhex("024c54010100000000010000")}},
		"status":                {message{code: cmdStatus}, message{replyStatus, []byte{0, 0}}},
		"an output":             {message{0x68, []byte{0, 1, 0, 0}}, nak(nakUnknown)},
		"half a LED record":     {message{cmdLED, make([]byte, 21)}, nak(nakLength)},
		"a short key":           {message{cmdSetKey, []byte{1, 2, 3, 4}}, nak(nakLength)},
		"the default key":       {setKey([]byte(defaultKey)), nak(nakUnable)},
		"a key of zeros":        {setKey(make([]byte, keySize)), nak(nakUnable)},
		"an odd speed":          {message{cmdSetLine, unhex("0739300000")}, message{replyLine, unhex("0580250000")}},
		"the broadcast address": {message{cmdSetLine, unhex("7f80250000")}, message{replyLine, unhex("0580250000")}},
	} {
		require.Equal(t, c.reply, newSecureBench(t).ask(c.command), name)
	}
}

func TestAChecksumAndABroadcastAreAnsweredInKind(t *testing.T) {
	b := newBench(t, siteKey)
	b.header = frame{address: broadcast}
	require.Equal(t, "53ff0700004067", hex.EncodeToString(b.send(b.command(poll)).bytes()))

	b.header = frame{address: 5}
	require.True(t, b.handshake(unhex(siteKey)))
	b.present()
	require.Equal(t, cardNews, b.ask(poll))
}

func TestOnlyThePanelsLastCommandIsAnswered(t *testing.T) {
	b := newBench(t, siteKey)
	ours, theirs := b.command(poll).bytes(), frame{address: 6, message: poll}.bytes()
	require.Empty(t, b.receive(slices.Concat(ours, theirs), b.now))
	reply := b.receive(slices.Concat(theirs, ours), b.now)
	require.NotEmpty(t, reply)
	require.Empty(t, b.receive(reply, b.now), "an echo")
}

func TestOutsideCommissioningLittleIsAllowedInTheClear(t *testing.T) {
	for code, size := range dataSizes {
		b := newBench(t, siteKey)
		require.Equal(t, ack.code, b.ask(poll).code)
		reply := b.ask(message{code, make([]byte, size)})
		if code != cmdID && code != cmdCapabilities {
			require.Equal(t, nak(nakInsecure), reply, "command %x", code)
		}
	}
	b := newBench(t, siteKey)
	b.mayCommission = true
	require.False(t, b.handshake([]byte(defaultKey)))
	require.False(t, b.handshake(unhex(otherKey)))
	require.Error(t, b.offer(newCard(theCard, b.now)))
}

func TestCommissioning(t *testing.T) {
	b := newBench(t, "")
	require.Equal(t, nak(nakInsecure), b.ask(setKey(unhex(siteKey))), "in the clear")
	require.Equal(t, message{replyLine, unhex("0500c20100")}, b.ask(message{cmdSetLine, unhex("0500c20100")}))

	require.True(t, b.handshake([]byte(defaultKey)))
	require.ErrorContains(t, b.offer(newCard(theCard, b.now)), "commissioned")

	b.diskErr = errors.New("no space left")
	require.Equal(t, nak(nakUnable), b.ask(setKey(unhex(siteKey))))
	require.ErrorIs(t, b.diagnose(), b.diskErr)
	require.True(t, b.commissioning())

	b.diskErr = nil
	lost := b.send(b.command(setKey(unhex(siteKey))))
	require.Equal(t, lost, b.resend())
	require.Equal(t, ack.code, b.read(lost).code)
	require.Error(t, b.offer(newCard(theCard, b.now)), "the session under the default key is over")
	require.Equal(t, nak(nakInsecure), b.ask(poll))
	require.False(t, b.handshake([]byte(defaultKey)))
	require.True(t, b.handshake(unhex(siteKey)))
}

func TestACommandThatIsNotThePanelsEndsTheSession(t *testing.T) {
	for name, send := range map[string]func(b *bench, old frame) frame{
		"a wrong MAC":    func(b *bench, _ frame) frame { f := b.command(poll); f.mac[3] ^= 1; return b.send(f) },
		"an old command": func(b *bench, old frame) frame { return b.send(old) },
		"no MAC":         func(b *bench, _ frame) frame { b.channel = nil; return b.send(b.command(poll)) },
		"a gap":          func(b *bench, _ frame) frame { b.command(poll); return b.send(b.command(poll)) },
	} {
		b := newSecureBench(t)
		old := b.command(poll)
		b.read(b.send(old))
		b.ask(poll)
		b.ask(poll)
		c := b.present()
		require.Equal(t, nak(nakInsecure), send(b, old).message, name)
		require.ErrorIs(t, b.outcome(c).err, errInterrupted, name)
		require.False(t, b.secure(), name)
	}
}

func TestARecordedHandshakeOpensNothing(t *testing.T) {
	b := newBench(t, siteKey)
	require.True(t, b.handshake(unhex(siteKey)))
	proof := b.sent
	b.send(frame{address: 5, block: []byte{blockChallenge, 1}, message: message{cmdChallenge, []byte("panel's!")}})
	b.sent = proof
	require.Equal(t, nak(nakCryptogram), b.resend().message)
}

func TestAGapInTheClearIsRefused(t *testing.T) {
	b := newBench(t, "")
	b.ask(poll)
	b.command(poll)
	require.Equal(t, nak(nakSequence), b.ask(poll))
}

func TestACardIsNeverLate(t *testing.T) {
	b := newSecureBench(t)
	c := b.present()
	b.wait(fetchWithin + time.Millisecond)
	require.Equal(t, ack.code, b.ask(poll).code)
	require.ErrorIs(t, b.outcome(c).err, errNotFetched)

	b.withdraw(b.present())
	require.Equal(t, ack.code, b.ask(poll).code)

	c = b.present()
	lost := b.send(b.command(poll))
	b.wait(resendWithin)
	require.Equal(t, lost, b.resend())
	b.wait(time.Millisecond)
	require.Equal(t, ack.code, b.read(b.resend()).code)
	require.ErrorIs(t, b.outcome(c).err, errUnconfirmed)
	b.present()
	require.Equal(t, cardNews, b.ask(poll), "the session goes on")
}

func led(temporary, permanent string) message {
	return message{cmdLED, unhex("0000" + temporary + permanent)}
}

func TestVerdicts(t *testing.T) {
	const (
		noFlash, flashGreen, flashRed, flashBoth = "00000000000000", "02020202001e00", "02020201001e00", "02020201021e00"
		noChange, restGreen, restRed, blinkRed   = "0000000000", "0101000200", "0101000101", "0105050100"
	)
	beeps := func(n byte) message { return message{cmdBuzzer, []byte{0, toneOn, 1, 1, n}} }
	for name, c := range map[string]struct {
		resting string
		answer  []message
		want    Verdict
	}{
		"a green flash":          {restRed, []message{led(flashGreen, restRed)}, Granted},
		"a red flash":            {restRed, []message{led(flashRed, noChange)}, Denied},
		"turning green":          {restRed, []message{led(noFlash, restGreen)}, Granted},
		"starting to blink red":  {restRed, []message{led(noFlash, blinkRed)}, Denied},
		"staying green":          {restGreen, []message{led(noFlash, restGreen)}, Unknown},
		"relocking":              {restGreen, []message{led(noFlash, restRed)}, Unknown},
		"red and green by turns": {restRed, []message{led(flashBoth, noChange)}, Unknown},
		"another LED":            {restRed, []message{{cmdLED, unhex("0001" + flashGreen + noChange)}}, Unknown},
		"the second record":      {restRed, []message{{cmdLED, unhex("0001" + flashRed + noChange + "0000" + flashGreen + noChange)}}, Granted},
		"one beep":               {restRed, []message{beeps(1)}, Unknown},
		"three beeps":            {restRed, []message{beeps(3)}, Denied},
		"three beeps and green":  {restRed, []message{beeps(3), led(flashGreen, noChange)}, Granted},
		"nothing":                {restRed, nil, Unknown},
	} {
		b := newSecureBench(t)
		card := b.present()
		b.ask(led(flashGreen, c.resting)) // too early to be about this card
		require.Equal(t, cardNews, b.ask(poll))
		for _, m := range append(c.answer, poll) {
			require.Equal(t, ack.code, b.ask(m).code, name)
		}
		b.wait(verdictWithin + time.Millisecond)
		require.Equal(t, outcome{verdict: c.want}, b.outcome(card), name)
	}

	b := newSecureBench(t)
	first, second := b.present(), b.present()
	require.Equal(t, cardNews, b.ask(poll))
	require.Equal(t, cardNews, b.ask(poll))
	b.ask(led(flashGreen, noChange))
	require.Equal(t, Unknown, b.outcome(first).verdict, "either may be meant")
	require.Equal(t, Unknown, b.outcome(second).verdict)
}

func TestFaultsNameTheirCause(t *testing.T) {
	for want, trouble := range map[string]func(*bench){
		"not polling":        func(*bench) {},
		"runs at 9600 baud":  func(b *bench) { b.receive(bytes.Repeat([]byte{0xe0}, 100), b.now) },
		"but not address 5":  func(b *bench) { b.receive(frame{address: 6, message: poll}.bytes(), b.now) },
		"talks in the clear": func(b *bench) { b.ask(poll) },
		"has not shown":      func(b *bench) { b.handshake(unhex(otherKey)); b.ask(poll) },
	} {
		b := newBench(t, siteKey)
		opened := b.now
		trouble(b)
		known, _ := b.health(opened, b.now)
		require.False(t, known, "the panel is given time")
		b.wait(offlineAfter + time.Millisecond)
		known, fault := b.health(opened, b.now)
		require.True(t, known)
		require.ErrorContains(t, fault, want)
	}

	b := newSecureBench(t)
	b.receive(frame{address: 6, message: poll}.bytes(), b.now)
	b.wait(offlineAfter + time.Millisecond)
	require.ErrorContains(t, b.offer(newCard(theCard, b.now)), "not polling", "a panel that dies on a shared bus")
}

// play follows a script of what a panel, the bus, the clock and the door do. A
// card may leave only encrypted, under a private key and in time, and has one outcome.
func play(t require.TestingT, script []byte) {
	next := func(n int) []byte {
		taken := append(bytes.Clone(script[:min(n, len(script))]), make([]byte, n)...)[:n]
		script = script[min(n, len(script)):]
		return taken
	}
	b := newBench(t, []string{siteKey, ""}[next(1)[0]%2])
	var cards []*card
	var private bool // whether the panel last opened a session with a private key
	hear := func(wire []byte) {
		for _, reply := range new(scanner).scan(wire) {
			if reply.code == replyCard {
				require.EqualValues(t, blockSecretReply, reply.blockType())
				require.True(t, private)
				require.NotNil(t, b.tray.sent)
				require.LessOrEqual(t, b.now.Sub(b.tray.sent.offered), resendWithin)
			}
			if b.channel != nil && reply.macSize() > 0 {
				b.channel.open(reply)
			}
		}
	}
	send := func(f frame) []byte {
		b.sent = f.bytes()
		return b.receive(b.sent, b.now)
	}
	codes := []byte{cmdID, cmdCapabilities, cmdStatus, cmdLED, cmdBuzzer, cmdSetLine, cmdSetKey, cmdAbort}
	for len(script) > 0 {
		keyed := !b.key.IsZero()
		b.header.address = byte(b.Address)
		switch step := next(2); step[0] % 16 {
		case 0:
			key := [][]byte{unhex(b.key.Reveal() + otherKey)[:keySize], []byte(defaultKey)}[step[1]%2]
			b.scanner = scanner{}
			private = string(key) != defaultKey
			require.Equal(t, keyed == private, b.handshake(key))
		case 1, 2:
			hear(send(b.command(poll)))
		case 3:
			send(b.command(poll)) // and the reply is lost
			b.now = b.now.Add(time.Duration(step[1]%8) * 500 * time.Millisecond)
			hear(b.receive(b.sent, b.now))
		case 4:
			hear(send(b.command(setKey(append(unhex(siteKey)[1:], step[1])))))
		case 5:
			code := codes[int(step[1])%len(codes)]
			hear(send(b.command(message{code, next(dataSizes[code])})))
		case 6:
			hear(b.receive(b.sent, b.now))
		case 7:
			hear(b.receive(next(int(step[1]%32)), b.now))
		case 8:
			f := b.command(poll)
			f.block, f.message = next(int(step[1]%3)), message{next(1)[0], next(int(step[1] / 8))}
			f.mac = next(f.macSize())
			hear(send(f))
		case 9:
			b.now = b.now.Add(time.Duration(step[1]) * 40 * time.Millisecond)
		default:
			if c := newCard(theCard, b.now); b.offer(c) == nil {
				cards = append(cards, c)
			}
		}
		require.False(t, keyed && b.commissioning())
	}
	b.wait(offlineAfter + time.Millisecond)
	for _, c := range cards {
		b.outcome(c)
	}
}

func TestAnyConversation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { play(t, rapid.SliceOfN(rapid.Byte(), 600, 1200).Draw(t, "script")) })
}

func FuzzDevice(f *testing.F) {
	f.Add([]byte{0, 0, 0, 10, 0, 3, 2, 10, 0, 3, 5, 1, 0})
	f.Add([]byte{1, 0, 1, 10, 0, 1, 0, 4, 0, 10, 0, 1, 0, 0, 0, 10, 0, 1, 0})
	f.Add([]byte{0, 8, 66, blockChallenge, 1, cmdChallenge, 1, 2, 3, 4, 5, 6, 7, 8, 7, 5, 0x53, 5, 0, 1, 4})
	f.Fuzz(func(t *testing.T, script []byte) { play(t, script) })
}

// BenchmarkCard is a secure poll that fetches a card, at both ends of the link.
func BenchmarkCard(b *testing.B) {
	link := newSecureBench(b)
	for b.Loop() {
		link.present()
		link.ask(poll)
	}
}
