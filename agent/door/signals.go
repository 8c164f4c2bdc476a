package door

import "time"

// Cue is a short signal to whoever is at the door: for each beat, whether the
// buzzer sounds (b), the indicator is lit (i), both (B) or neither (.).
type Cue string

// The cues.
const (
	CueGranted Cue = "BBiiiiiiiiiiiiiiiiii"
	CueDenied  Cue = "b.b.b"
	// CueMore asks for the second factor, or for a face after the button.
	CueMore Cue = "B.i.i"
)

const beat = 100 * time.Millisecond

type signals struct {
	cue   Cue
	began time.Time
}

// Play begins a cue.
func (m *Machine) Play(now time.Time, cue Cue) { m.signals = signals{cue, now} }

// Signals says whether the indicator is lit, as it is while the door is unlocked,
// and whether the buzzer sounds, as it does through an alarm.
func (m *Machine) Signals(now time.Time) (indicator, buzzer bool) {
	playing := byte('.')
	if at := m.beatAt(now); at < len(m.cue) {
		playing = m.cue[at]
	}
	s := m.state
	return !s.Locked || playing == 'i' || playing == 'B', s.ForcedOpen || s.HeldOpen || s.Tamper || playing == 'b' || playing == 'B'
}

func (s signals) beatAt(now time.Time) int {
	return int(min(max(0, now.Sub(s.began)/beat), time.Duration(len(s.cue))))
}

func (s signals) next(now time.Time) time.Time {
	if at := s.beatAt(now); at < len(s.cue) {
		return s.began.Add(time.Duration(at+1) * beat)
	}
	return time.Time{}
}
