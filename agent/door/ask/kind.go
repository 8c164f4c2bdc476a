// Package ask is what a door asks for. It gathers the faces, cards and PINs that
// are shown there into decisions, as a state machine that is told the time.
package ask

// Kind is what a door asks for. There is no default.
type Kind string

// The kinds.
const (
	Face        Kind = "face"
	FaceAndPIN  Kind = "face_and_pin"
	FaceAndCard Kind = "face_and_card"
	// Any is a face, a card or a PIN.
	Any Kind = "any"
)

// FaceAlone reports whether a face is enough.
func (k Kind) FaceAlone() bool { return k == Face || k == Any }

// Warning is what whoever chooses this kind must be told, if anything.
func (k Kind) Warning() string {
	if !k.FaceAlone() {
		return ""
	}
	return "a face alone opens this door, so a video on a phone may open it too; a valuable door should ask for face_and_pin or face_and_card"
}

// The reasons for a denial that are not a face's own, or the rules'.
const (
	// NoFace is a card or a PIN whose owner's face did not follow.
	NoFace = "no_face"
	// WrongMethod is a card or a PIN at a door that does not ask for one.
	WrongMethod = "wrong_method"
	UnknownCard = "unknown_card"
)
