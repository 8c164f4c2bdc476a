package osdp

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"lintel/secret"
)

const (
	cmdPoll         = 0x60
	cmdID           = 0x61
	cmdCapabilities = 0x62
	cmdStatus       = 0x64
	cmdLED          = 0x69
	cmdBuzzer       = 0x6a
	cmdSetLine      = 0x6e
	cmdSetKey       = 0x75
	cmdChallenge    = 0x76
	cmdCryptogram   = 0x77
	cmdReceiveSize  = 0x7b
	cmdAbort        = 0xa2
	cmdKeepActive   = 0xa7

	replyAck          = 0x40
	replyNak          = 0x41
	replyID           = 0x45
	replyCapabilities = 0x46
	replyStatus       = 0x48
	replyCard         = 0x50
	replyLine         = 0x54
	replyCryptogram   = 0x76
	replyFirstMAC     = 0x78

	nakLength     = 2
	nakUnknown    = 3
	nakSequence   = 4
	nakCryptogram = 5
	nakInsecure   = 6
	nakUnable     = 9
)

var ack = message{code: replyAck}

func nak(why byte) message { return message{replyNak, []byte{why}} }

// dataSizes has the commands that the reader obeys.
var dataSizes = map[byte]int{
	cmdPoll: 0, cmdID: 1, cmdCapabilities: 1, cmdStatus: 0, cmdLED: ledRecordSize, cmdBuzzer: buzzerRecordSize,
	cmdSetLine: 5, cmdSetKey: 2 + keySize, cmdReceiveSize: 2, cmdAbort: 0, cmdKeepActive: 2,
}

// capabilities are each a function, a level and a number.
var capabilities = []byte{
	3, 1, 0, // cards as bits
	4, 4, 1, // one LED, timed, in three colours
	5, 2, 1, // one buzzer, timed
	8, 1, 0, // CRC
	9, 1, 1, // Secure Channel with AES-128
	10, maxFrame & 0xff, maxFrame >> 8,
	16, 2, 0, // OSDP 2.2
}

// obey carries out a command that has been let in.
func (d *device) obey(m message, encrypted bool) message {
	size, known := dataSizes[m.code]
	several := (m.code == cmdLED || m.code == cmdBuzzer) && len(m.data)%size == 0
	switch {
	case !known:
		return nak(nakUnknown)
	case len(m.data) != size && !several:
		return nak(nakLength)
	}

	switch m.code {
	case cmdPoll:
		return d.news()
	case cmdID:
		return message{replyID, d.describe()}
	case cmdCapabilities:
		return message{replyCapabilities, capabilities}
	case cmdStatus:
		return d.status()
	case cmdLED:
		for record := range slices.Chunk(m.data, size) {
			if verdict := d.lamp.show(record); verdict != Unknown {
				d.tray.decide(verdict)
			}
		}
	case cmdBuzzer:
		for record := range slices.Chunk(m.data, size) {
			if d.tray.judged != nil && scolds(record) {
				d.tray.judged.scolded = true
			}
		}
	case cmdSetLine:
		return d.setLine(line{int(m.data[0]), int(binary.LittleEndian.Uint32(m.data[1:]))})
	case cmdSetKey:
		if !encrypted {
			return nak(nakInsecure)
		}
		return d.setKey(m.data)
	}
	return ack
}

// news answers a poll.
func (d *device) news() message {
	if !d.secure() {
		return ack
	}
	if c := d.tray.take(); c != nil {
		const firstReader, wiegandFormat = 0, 1
		return message{replyCard, append([]byte{firstReader, wiegandFormat, byte(c.frame.Len), 0}, c.frame.Bytes()...)}
	}
	if d.statusDue {
		return d.status()
	}
	return ack
}

func (d *device) status() message {
	d.statusDue = false
	const powerSound = 0
	if d.tamper {
		return message{replyStatus, []byte{1, powerSound}}
	}
	return message{replyStatus, []byte{0, powerSound}}
}

// describe gives the vendor, model, version, serial number and firmware. The
// vendor code lies in the IEEE's range for local use.
func (d *device) describe() []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{0x02, 'L', 'T', 1, 1}, d.serial), 1, 0, 0)
}

// setLine answers with the line that will be used, which is the old one if the new cannot be.
func (d *device) setLine(l line) message {
	if l.valid() && l != d.line {
		d.become(identity{l, d.key})
	}
	return message{replyLine, binary.LittleEndian.AppendUint32([]byte{byte(d.Address)}, uint32(d.Baud))}
}

func (d *device) setKey(data []byte) message {
	const baseKey = 1
	if data[0] != baseKey || data[1] != keySize {
		return nak(nakUnable)
	}
	if err := checkKey(data[2:]); err != nil {
		d.refusal = fmt.Errorf("the panel's new key was refused: %w", err)
		return nak(nakUnable)
	}
	if !d.become(identity{d.line, secret.New(hex.EncodeToString(data[2:]))}) {
		return nak(nakUnable)
	}
	// The old key may be the public one.
	d.endSession()
	return ack
}

// become saves first, so that the panel is never promised what a power cut would undo.
func (d *device) become(id identity) bool {
	if err := d.save(id); err != nil {
		d.refusal = fmt.Errorf("the panel's change was refused: %w", err)
		return false
	}
	d.identity, d.refusal = id, nil
	return true
}
