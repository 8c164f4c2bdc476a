package face

// Reason is the fixed word for why a face was given no name.
type Reason string

// The reasons that events and commands give.
const (
	TooSmall    Reason = "too_small"
	CutOff      Reason = "cut_off"
	Turned      Reason = "turned"
	TooDark     Reason = "too_dark"
	TooBright   Reason = "too_bright"
	Blurred     Reason = "blurred"
	Obscured    Reason = "obscured"
	Infrared    Reason = "infrared"
	OutsideZone Reason = "outside_zone"
	TooBrief    Reason = "too_brief"
	Uncertain   Reason = "uncertain"
	Unknown     Reason = "unknown"
	Spoof       Reason = "spoof"
)

// Flaw is what makes a view unfit for use, and what to do about it.
type Flaw struct {
	Reason Reason
	Advice string
}

func (f *Flaw) Error() string { return f.Advice }
