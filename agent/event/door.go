package event

// Method is what somebody showed to a door.
type Method string

// The methods.
const (
	ByFace        Method = "face"
	ByCard        Method = "card"
	ByPIN         Method = "pin"
	ByFaceAndPIN  Method = "face_and_pin"
	ByFaceAndCard Method = "face_and_card"
	ByRemote      Method = "remote"
)

// Decision is what a granted or denied event is about. A denial's reason is the event's.
type Decision struct {
	Method Method `json:"method"`
	// Rule is the one that let the person in.
	Rule string `json:"rule,omitempty"`
	// By is who asked for a remote unlock.
	By string `json:"by,omitempty"`
}

// Change is what happened to a door.
type Change string

// The changes.
const (
	Unlocked      Change = "unlocked"
	Locked        Change = "locked"
	Opened        Change = "opened"
	Closed        Change = "closed"
	ForcedOpen    Change = "forced_open"
	HeldOpen      Change = "held_open"
	ExitRequest   Change = "exit_request"
	Tamper        Change = "tamper"
	TamperEnded   Change = "tamper_ended"
	Fire          Change = "fire"
	FireEnded     Change = "fire_ended"
	Lockdown      Change = "lockdown"
	LockdownEnded Change = "lockdown_ended"
	StayOpen      Change = "stay_open"
	StayOpenEnded Change = "stay_open_ended"
	// Rang is a press of the button that starts recognition.
	Rang Change = "rang"
	// WouldGrant stands in for a granted event in shadow mode, so that no lock hears it.
	WouldGrant Change = "would_grant"
	// Sent means that a card went to the site's panel, which decides.
	Sent Change = "sent"
	// PanelGranted and PanelDenied are that panel's answer.
	PanelGranted Change = "panel_granted"
	PanelDenied  Change = "panel_denied"
)

// Movement is what a door event is about.
type Movement struct {
	Change Change `json:"change"`
	// State is the door's after the change.
	State DoorState `json:"state"`
}

// DoorState is how a door stands. An input that is not wired reads false.
type DoorState struct {
	// Locked is what the lock was told, as no lock reports back.
	Locked     bool `json:"locked"`
	Open       bool `json:"open"`
	ForcedOpen bool `json:"forced_open"`
	HeldOpen   bool `json:"held_open"`
	Tamper     bool `json:"tamper"`
	Fire       bool `json:"fire"`
	Lockdown   bool `json:"lockdown"`
	StayOpen   bool `json:"stay_open"`
}

// Flag is one part of a door's state, under its JSON name.
type Flag struct {
	Name string
	On   bool
}

// Flags lists the state's parts.
func (s DoorState) Flags() []Flag {
	return []Flag{
		{"locked", s.Locked}, {"open", s.Open}, {"forced_open", s.ForcedOpen}, {"held_open", s.HeldOpen},
		{"tamper", s.Tamper}, {"fire", s.Fire}, {"lockdown", s.Lockdown}, {"stay_open", s.StayOpen},
	}
}
