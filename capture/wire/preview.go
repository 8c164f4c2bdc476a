package wire

import "time"

// Coding is a form in which the child can give video to a preview.
type Coding int

// The codings.
const (
	// Original is the camera's own H.264, if browsers can play it.
	Original Coding = iota + 1
	// Encoded is H.264, in the constrained baseline profile, made from the frames.
	Encoded
	JPEG
)

// Wish says what the viewers need, until the next wish. The zero value asks for nothing.
type Wish struct {
	Original, Encoded, JPEG bool
	// Key asks for Encoded key frames, a few a second.
	Key bool
}

// Picture is one compressed frame. Each coding begins with a key frame.
type Picture struct {
	Coding Coding
	Key    bool
	// Time is Now when the frame was received or decoded.
	Time time.Duration
	// Parts are the units of H.264, or one JPEG. None means that the coding has broken off.
	Parts [][]byte
	// Fault says why, if that is a fault.
	Fault string
}
