package wiegand

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/firmware/gpio"
)

func pulsesOf(frame Frame, step time.Duration) (pulses []gpio.Edge) {
	for i := range frame.Len {
		pulses = append(pulses, gpio.Edge{Line: frame.Bit(i), At: time.Unix(1, 0).Add(time.Duration(i) * step)})
	}
	return pulses
}

func readAll(pulses []gpio.Edge) (readings []Reading) {
	var b burst
	for _, pulse := range pulses {
		if b.endsBefore(pulse) {
			readings, b = append(readings, b.reading()), burst{}
		}
		b.add(pulse)
	}
	return append(readings, b.reading())
}

func TestWhatComesOverRealWires(t *testing.T) {
	frame, _ := Card(0xD41B81).Frame(Bits26)
	sound := func() []gpio.Edge { return pulsesOf(frame, 2*time.Millisecond) }
	echo := func(line int) []gpio.Edge {
		return append(sound(), gpio.Edge{Line: line, At: sound()[25].At.Add(5 * time.Microsecond)})
	}
	swapped, lossy := sound(), sound()
	swapped[2], swapped[3] = swapped[3], swapped[2]
	lossy[22].AfterLoss = true
	for name, c := range map[string]struct {
		pulses []gpio.Edge
		err    error
	}{
		"the fastest reader":            {pulsesOf(frame, 200*time.Microsecond), nil},
		"the slowest reader":            {pulsesOf(frame, 20100*time.Microsecond), nil},
		"queued out of order":           {swapped, nil},
		"an edge that rings":            {echo(0), nil},
		"both wires at once":            {echo(1), ErrNoise},
		"a spike":                       {sound()[:1], ErrNoise},
		"mains hum":                     {pulsesOf(Frame{Len: 1000}, 10*time.Millisecond), ErrNoise},
		"a loss that leaves two 'keys'": {append(lossy[:4], lossy[22:]...), ErrLost},
	} {
		readings := readAll(c.pulses)
		require.Len(t, readings, 1, name)
		require.Equal(t, c.err, readings[0].Err, name)
		require.Equal(t, c.err == nil, readings[0].Frame == frame, name)
	}
	raw := Frame{0x1234567890, 37}
	require.Equal(t, raw.Value, readAll(pulsesOf(raw, time.Millisecond))[0].Frame.Value)
}

// Each byte is a pulse: its line, whether it follows a loss, and its step in time, which may be backwards.
func FuzzPulses(f *testing.F) {
	for _, frame := range []Frame{{1<<25 | 0xD41B81<<1, 26}, {1<<33 | 0x89D41B81<<1 | 1, 34}, {0x4B, 8}, {7, 4}} {
		var seed []byte
		for i := range frame.Len {
			seed = append(seed, 0x50|byte(frame.Bit(i)))
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		var pulses []gpio.Edge
		at := time.Unix(1, 0)
		for _, b := range wire {
			step := time.Duration(b>>2) - 8
			at = at.Add(step * step * step * time.Microsecond)
			pulses = append(pulses, gpio.Edge{Line: int(b & 1), AfterLoss: b&2 != 0, At: at})
		}
		accounted := 0
		for _, r := range readAll(pulses) {
			switch {
			case r.Err != nil:
				require.True(t, r.Frame == Frame{} && r.Key == 0)
			case r.Key != 0:
				require.Contains(t, "0123456789*#", string(r.Key))
				accounted += 4
			default:
				require.True(t, r.Frame.Len >= 24 && r.Frame.Len <= 64)
				accounted += r.Frame.Len
			}
		}
		require.LessOrEqual(t, accounted, len(pulses))
	})
}
