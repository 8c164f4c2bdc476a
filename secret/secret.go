// Package secret holds text that must never be printed.
package secret

const mask = "[secret]"

// Text is a password, or an address that may hold one. Printing, logging or
// marshalling it gives a mask.
type Text struct {
	// A function shows as an address even where fmt walks unexported fields.
	reveal func() string
}

// New wraps s.
func New(s string) Text {
	if s == "" {
		return Text{}
	}
	return Text{func() string { return s }}
}

// Reveal returns the text, for the one call that needs it.
func (t Text) Reveal() string {
	if t.IsZero() {
		return ""
	}
	return t.reveal()
}

// IsZero reports whether the text is empty.
func (t Text) IsZero() bool { return t.reveal == nil }

func (Text) String() string { return mask }

// MarshalText gives the mask.
func (Text) MarshalText() ([]byte, error) { return []byte(mask), nil }
