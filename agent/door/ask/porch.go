package ask

import (
	"maps"
	"time"

	"lintel/agent/event"
	"lintel/agent/track"
	"lintel/agent/watch"
	"lintel/face"
	"lintel/secret"
)

const (
	// Patience is how long a card or a PIN waits for its face.
	Patience = 10 * time.Second
	// denialRests is how long a face must stop asking before the same denial is news again.
	denialRests = 10 * time.Second
	// lingers is how long someone counts as being there after a look: they may be bent over the keys.
	lingers = 5 * time.Second
)

// Settings say what opens a door. They may be changed between any two calls.
type Settings struct {
	Kind Kind
	// Near is the least size of a face that counts, as a share of the picture's longer side.
	Near float32
	// Attentive is whether it must look at the camera.
	Attentive bool
	// CoolDown is how long a face that opened the door must stop asking before it opens it again.
	CoolDown time.Duration
	// AwakeFor is how long recognition runs after the button. With zero it always runs.
	AwakeFor time.Duration
}

// Decision is a door's answer to somebody.
type Decision struct {
	// Time is that of the frame, the card or the key that decided.
	Time   time.Time
	Method event.Method
	// Person is nil if nobody was identified, and Sighting if no face took part.
	Person   *event.Person
	Sighting *event.Sighting
	// Picture is that of the look which took part.
	Picture face.Image
	// Reason is empty in a grant alone, which has a Rule.
	Rule, Reason string
}

// Door is what a porch leads to. No call may block.
type Door interface {
	// Admit gives the rule by which a person may enter now, or else the reason why not.
	Admit(person string) (rule, reason string)
	// CheckPIN gives the reason why a PIN does not count as that person's, if there is one.
	CheckPIN(person string, pin secret.Text) (reason string)
	// PINHolder gives the person whose PIN opens alone, or else the reason why it does not.
	PINHolder(pin secret.Text) (holder *event.Person, reason string)
	// Decide acts on a decision.
	Decide(Decision)
	// Prompt signals that more is needed.
	Prompt()
}

// Porch is the people in front of one door. Its times must come from a clock that never jumps.
type Porch struct {
	Settings
	door Door

	// faces holds the latest look at each known person who is near, by id.
	faces  map[string]watch.Look
	keypad keypad
	held   factor
	// awakeUntil ends the recognition that the button, a card or a key began.
	awakeUntil time.Time
	// answered holds, for each answer that a face has had, when it is news again.
	answered map[answer]time.Time
}

// factor is a card or a PIN that waits for a face.
type factor struct {
	method event.Method
	// A card has an owner. A PIN is taken for that of the nearest person.
	owner   *event.Person
	pin     secret.Text
	expires time.Time
}

type answer struct{ person, reason string }

// NewPorch returns an empty porch.
func NewPorch(s Settings, door Door) *Porch {
	return &Porch{Settings: s, door: door, faces: map[string]watch.Look{}, answered: map[answer]time.Time{}}
}

// Asleep reports whether recognition is waiting for the button.
func (p *Porch) Asleep(now time.Time) bool { return p.AwakeFor > 0 && !now.Before(p.awakeUntil) }

// Waiting reports whether a card or a PIN waits for a face, and for a card whose.
func (p *Porch) Waiting() (waiting bool, cardHolder string) {
	if p.held.method == event.ByFaceAndCard {
		cardHolder = p.held.owner.ID
	}
	return p.held.method != "", cardHolder
}

// Ring starts recognition. Whoever rings is owed an answer, even one that they have had.
func (p *Porch) Ring(now time.Time) {
	p.wake(now, p.AwakeFor)
	clear(p.answered)
	p.door.Prompt()
}

func (p *Porch) wake(now time.Time, span time.Duration) {
	if until := now.Add(span); until.After(p.awakeUntil) {
		p.awakeUntil = until
	}
}

// See takes a look at a face. One that is stale, far or turned away is a
// passer-by's, and gets no answer at all.
func (p *Porch) See(now time.Time, l watch.Look) {
	p.Tick(now)
	if !isFresh(now, l) || p.Asleep(now) || l.Size < p.Near {
		return
	}
	if l.Person != nil {
		p.faces[l.Person.ID] = l
	}
	if !p.heeds(l) && l.Reason != string(event.Spoof) {
		return
	}
	d := Decision{Time: l.Time, Method: event.ByFace, Person: l.Person, Sighting: l.Sighting, Picture: l.Picture, Reason: l.Reason}
	switch {
	case p.Kind.FaceAlone() || l.Reason == string(event.Spoof):
		p.answerOnce(now, p.ruled(d))
	case l.Person != nil:
		if p.isNews(now, answer{l.Person.ID, "prompt"}, denialRests) && p.held.method == "" {
			p.door.Prompt()
		}
		p.join(now, l.Time)
	}
}

func isFresh(now time.Time, l watch.Look) bool { return now.Sub(l.Time) <= track.Fresh }

func (p *Porch) heeds(l watch.Look) bool { return l.Attentive || !p.Attentive }

// answerOnce keeps a face that stays from being answered at every look.
func (p *Porch) answerOnce(now time.Time, d Decision) {
	a, rest := answer{reason: d.Reason}, denialRests
	if d.Person != nil {
		a.person = d.Person.ID
	}
	if d.Reason == "" {
		rest = p.CoolDown
	}
	if p.isNews(now, a, rest) {
		p.door.Decide(d)
	}
}

func (p *Porch) isNews(now time.Time, a answer, rest time.Duration) bool {
	maps.DeleteFunc(p.answered, func(_ answer, again time.Time) bool { return !again.After(now) })
	_, had := p.answered[a]
	p.answered[a] = now.Add(rest)
	return !had
}

// Card takes a card, whose holder is nil if it is nobody's.
func (p *Porch) Card(now time.Time, holder *event.Person) {
	p.Tick(now)
	d := Decision{Time: now, Method: event.ByCard, Person: holder}
	switch {
	case p.Kind != Any && p.Kind != FaceAndCard:
		d.Reason = WrongMethod
	case holder == nil:
		d.Reason = UnknownCard
	case p.Kind == FaceAndCard:
		p.hold(now, factor{method: event.ByFaceAndCard, owner: holder})
		return
	}
	p.door.Decide(p.ruled(d))
}

// Key takes a digit, a * or a #.
func (p *Porch) Key(now time.Time, key rune) {
	p.Tick(now)
	d := Decision{Time: now, Method: event.ByPIN, Reason: WrongMethod}
	switch pin := p.keypad.press(now, key); {
	case pin.IsZero():
		return
	case p.Kind == FaceAndPIN:
		p.hold(now, factor{method: event.ByFaceAndPIN, pin: pin})
		return
	case p.Kind == Any:
		d.Person, d.Reason = p.door.PINHolder(pin)
	}
	p.door.Decide(p.ruled(d))
}

// hold keeps a card or a PIN for its face. Showing one is as good as pressing the button.
func (p *Porch) hold(now time.Time, f factor) {
	if p.held.owner != nil && p.held.owner.ID != f.owner.ID {
		p.giveUp(now)
	}
	f.expires = now.Add(Patience)
	p.held = f
	p.wake(now, Patience)
	if p.join(now, now); p.held.method != "" {
		p.door.Prompt()
	}
}

// join puts a waiting card or PIN together with a face of the last second. Both are spent by that.
func (p *Porch) join(now, decided time.Time) {
	f, l := p.held, p.bearer()
	if f.method == "" || l.Person == nil || !isFresh(now, l) || !p.heeds(l) {
		return
	}
	p.held = factor{}
	p.faces[l.Person.ID] = watch.Look{Time: l.Time, Size: l.Size} // They are still there.
	d := Decision{Time: decided, Method: f.method, Person: l.Person, Sighting: l.Sighting, Picture: l.Picture}
	if f.owner == nil {
		d.Reason = p.door.CheckPIN(l.Person.ID, f.pin)
	}
	p.door.Decide(p.ruled(d))
}

// bearer is the latest look at whoever showed the card or typed the PIN. To try a PIN on
// the first face that looks up would turn its owner away, and in time lock out the one behind.
func (p *Porch) bearer() (nearest watch.Look) {
	if p.held.owner != nil {
		return p.faces[p.held.owner.ID]
	}
	for _, l := range p.faces {
		if l.Size > nearest.Size {
			nearest = l
		}
	}
	return nearest
}

// ruled puts to the rules a decision that has no reason against it yet.
func (p *Porch) ruled(d Decision) Decision {
	if d.Reason == "" {
		d.Rule, d.Reason = p.door.Admit(d.Person.ID)
	}
	return d
}

// Tick lets time pass. Every other call does so first.
func (p *Porch) Tick(now time.Time) {
	maps.DeleteFunc(p.faces, func(_ string, l watch.Look) bool { return now.Sub(l.Time) > lingers })
	// What was shown before the door asked for something else is void.
	if p.held.method != "" && (!p.held.expires.After(now) || p.held.method != event.Method(p.Kind)) {
		p.giveUp(now)
	}
}

// Next is when Tick next has something to do, or zero for never.
func (p *Porch) Next() time.Time { return p.held.expires }

func (p *Porch) giveUp(now time.Time) {
	f := p.held
	p.held = factor{}
	p.door.Decide(Decision{Time: now, Method: f.method, Person: f.owner, Reason: NoFace})
}
