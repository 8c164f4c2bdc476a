package osdp

// Verdict is what the panel made of a card. OSDP has no message for it, so it
// is read from the light and sound that the panel asks for.
type Verdict string

// The verdicts.
const (
	Granted Verdict = "granted"
	Denied  Verdict = "denied"
	Unknown Verdict = "unknown"
)

const (
	ledRecordSize    = 14
	buzzerRecordSize = 5

	setTemporary = 2
	setPermanent = 1
	toneOn       = 2

	dark  = 0
	red   = 1
	green = 2
)

// light is how a LED shines: the colours of its two phases, lowest first.
type light [2]byte

// parseLight reads the on time, off time, on colour and off colour.
func parseLight(b []byte) light {
	switch on, off := b[2], b[3]; {
	case b[1] == 0:
		return light{on, on}
	case b[0] == 0:
		return light{off, off}
	default:
		return light{min(on, off), max(on, off)}
	}
}

func (l light) verdict() Verdict {
	switch l {
	case light{green, green}, light{dark, green}:
		return Granted
	case light{red, red}, light{dark, red}:
		return Denied
	}
	return Unknown
}

// lamp follows the first LED of the first reader.
type lamp struct{ resting light }

// show takes one record of a LED command.
func (l *lamp) show(record []byte) Verdict {
	if record[0] != 0 || record[1] != 0 {
		return Unknown
	}
	temporary, permanent, before := record[2:9], record[9:], l.resting
	if permanent[0] == setPermanent {
		l.resting = parseLight(permanent[1:])
	}
	switch {
	case temporary[0] == setTemporary:
		return parseLight(temporary[1:]).verdict()
	case l.resting == before, l.resting == light{red, red}:
		// A panel repeats the resting colour now and then, and steady red says only that the door is locked.
		return Unknown
	}
	return l.resting.verdict()
}

// scolds reports whether a record of a buzzer command asks for three beeps or
// more. Fewer are used for grants and refusals alike, and zero is an alarm without end.
func scolds(record []byte) bool { return record[0] == 0 && record[1] == toneOn && record[4] >= 3 }
