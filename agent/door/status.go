// Package door is one door as a state machine that is told the time, so the
// tests run the very code that moves the lock.
package door

import (
	"context"

	"lintel/agent/event"
)

// Status is a door as the console, the commands and Home Assistant show it.
type Status struct {
	// Name is unique, and holds only a to z, 0 to 9, - and _.
	Name   string `json:"name"`
	Camera string `json:"camera,omitempty"`
	// Asks is face, face_and_pin, face_and_card or any.
	Asks string `json:"asks"`
	// Warning is what the owner must know about that choice, if anything.
	Warning      string          `json:"warning,omitempty"`
	Shadow       bool            `json:"shadow"`
	RemoteUnlock bool            `json:"remote_unlock"`
	Has          Parts           `json:"has"`
	State        event.DoorState `json:"state"`
	// Fault says what is wrong with its wiring, if anything.
	Fault string `json:"fault,omitempty"`
}

// Parts says what is wired to a door.
type Parts struct {
	Lock    bool `json:"lock"`
	Panel   bool `json:"panel"`
	Reader  bool `json:"reader"`
	Contact bool `json:"contact"`
	Exit    bool `json:"exit"`
	Tamper  bool `json:"tamper"`
	Fire    bool `json:"fire"`
	Button  bool `json:"button"`
}

// Remote asks for a door to be unlocked by someone who is not at it.
type Remote struct {
	Door string
	// By names the asker in the event.
	By string
	// AtMachine marks a command typed on the board itself, which needs no remote_unlock.
	AtMachine bool
}

// Controls are the running doors, as the API and Home Assistant use them.
type Controls interface {
	// Doors lists them in the file's order.
	Doors() []Status
	// Changed returns a channel that is closed once Doors has something new.
	// Take it before reading Doors, and no change is missed.
	Changed() <-chan struct{}
	// Unlock is a grant like any other: it is journalled as granted or denied, and
	// lockdown stops it. The error is a refusal that says why.
	Unlock(ctx context.Context, r Remote) error
	// Lock ends a grant's unlock, or the day's stay-open. It overrides neither fire nor the exit button.
	Lock(ctx context.Context, door string) error
	// Lockdown begins or ends it, at every door if door is empty. It takes effect
	// even when the error says that it could not be saved.
	Lockdown(ctx context.Context, door string, on bool) error
}
