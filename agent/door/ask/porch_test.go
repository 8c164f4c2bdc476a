package ask

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lintel/agent/event"
	"lintel/agent/watch"
	"lintel/secret"
)

var pins = map[string]string{"ann": "739204", "bob": "582916", "sue": "406183"}

// visit is a porch whose door admits everyone but sue.
type visit struct {
	*Porch
	now       time.Time
	decisions []Decision
}

func at(kind Kind) *visit {
	v := &visit{now: time.Unix(1000, 0)}
	v.Porch = NewPorch(Settings{Kind: kind, Near: 0.08, Attentive: true, CoolDown: 3 * time.Second}, v)
	return v
}

func withButton(v *visit) *visit { v.AwakeFor = 15 * time.Second; return v }

func (*visit) Admit(person string) (rule, reason string) {
	if person == "sue" {
		return "", "suspended"
	}
	return "staff", ""
}

func (*visit) CheckPIN(person string, pin secret.Text) string {
	return map[bool]string{false: "wrong_pin"}[pins[person] == pin.Reveal()]
}

func (*visit) PINHolder(pin secret.Text) (*event.Person, string) {
	for id, theirs := range pins {
		if theirs == pin.Reveal() {
			return person(id), ""
		}
	}
	return nil, "wrong_pin"
}

func (v *visit) Decide(d Decision) { v.decisions = append(v.decisions, d) }
func (*visit) Prompt()             {}

func person(id string) *event.Person {
	if pins[id] == "" {
		return nil
	}
	return &event.Person{ID: id}
}

// look is of a person, or of a reason such as "spoof". It may be "far", "behind" someone, "away" or "stale".
func (v *visit) look(who string, flaws ...string) watch.Look {
	flaw := strings.Join(flaws, "")
	l := watch.Look{Time: v.now, Person: person(who), Size: 0.12, Sighting: &event.Sighting{Attentive: flaw != "away"}}
	switch flaw {
	case "far":
		l.Size = 0.07
	case "behind":
		l.Size = 0.09
	case "stale":
		l.Time = v.now.Add(-1001 * time.Millisecond)
	}
	if l.Person == nil {
		l.Reason = who
	}
	return l
}

func (v *visit) see(who string, flaws ...string) *visit {
	v.See(v.now, v.look(who, flaws...))
	return v
}

// stay is half a minute of looks.
func (v *visit) stay(who string, flaws ...string) *visit {
	for range 60 {
		v.see(who, flaws...).after(0.5)
	}
	return v
}

func (v *visit) after(seconds float64) *visit {
	v.now = v.now.Add(time.Duration(seconds * 1e9))
	v.Tick(v.now)
	return v
}

func (v *visit) card(who string) *visit { v.Card(v.now, person(who)); return v }
func (v *visit) ring() *visit           { v.Ring(v.now); return v }
func (v *visit) pin(who string) *visit  { return v.keys(pins[who] + "#") }

func (v *visit) keys(keys string) *visit {
	for _, key := range keys {
		v.Key(v.now, key)
	}
	return v
}

func (v *visit) answers() string {
	var all []string
	for _, d := range v.decisions {
		all = append(all, strings.Join(strings.Fields(string(d.Method)+" "+cmp.Or(d.Person, &event.Person{}).ID+" "+d.Rule+d.Reason), " "))
	}
	return strings.Join(all, ", ")
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		visit *visit
		want  string
	}{
		"a face that stays opens once":    {at(Face).stay("ann"), "face ann staff"},
		"and again after stepping away":   {at(Face).see("ann").after(2).see("ann").after(3).see("ann"), "face ann staff, face ann staff"},
		"nobody waits for another's turn": {at(Face).see("ann").see("bob"), "face ann staff, face bob staff"},
		"passers-by get no answer":        {at(Face).stay("ann", "far").stay("ann", "away").stay("unknown", "far").stay("sue", "away"), ""},
		"far, then near":                  {at(Face).stay("ann", "far").see("ann"), "face ann staff"},
		"a stale frame":                   {at(Face).stay("ann", "stale"), ""},
		"a denial is told once":           {at(Face).stay("unknown").stay("sue").stay("spoof", "away").stay("infrared"), "face unknown, face sue suspended, face spoof, face infrared"},

		"any one":               {at(Any).see("ann").card("bob").pin("ann"), "face ann staff, card bob staff, pin ann staff"},
		"the rules hold for it": {at(Any).card("sue").pin("sue").card("nobody").keys("1#"), "card sue suspended, pin sue suspended, card unknown_card, pin wrong_pin"},
		"a slip at the keys":    {at(Any).keys("#12*").pin("ann").keys("55").after(6).pin("bob"), "pin ann staff, pin bob staff"},

		"a face is not enough":      {at(FaceAndPIN).stay("ann").stay("unknown"), ""},
		"face, then PIN":            {at(FaceAndPIN).see("ann").after(1).pin("ann"), "face_and_pin ann staff"},
		"PIN, then face":            {at(FaceAndPIN).pin("ann").after(9).stay("ann"), "face_and_pin ann staff"},
		"a face that has gone":      {at(FaceAndPIN).see("ann").after(1.1).pin("ann").after(10).see("ann"), "face_and_pin no_face"},
		"another's PIN, tried once": {at(FaceAndPIN).pin("bob").stay("ann"), "face_and_pin ann wrong_pin"},
		"a print and the right PIN": {at(FaceAndPIN).pin("ann").stay("spoof"), "face spoof, face_and_pin no_face"},
		"someone behind her":        {at(FaceAndPIN).see("ann").see("bob", "behind").pin("ann"), "face_and_pin ann staff"},
		"while she looks down":      {at(FaceAndPIN).see("ann", "away").after(3).see("bob", "behind").pin("ann").see("bob", "behind").see("ann"), "face_and_pin ann staff"},
		"and tries again":           {at(FaceAndPIN).see("ann").see("bob", "behind").keys("1#").pin("ann").see("ann"), "face_and_pin ann wrong_pin, face_and_pin ann staff"},
		"and then it is his turn":   {at(FaceAndPIN).see("ann").pin("ann").after(2).pin("bob").stay("bob", "behind"), "face_and_pin ann staff, face_and_pin bob staff"},
		"a card for a PIN":          {at(FaceAndPIN).see("ann").card("ann"), "card ann wrong_method"},

		"card, then face":   {at(FaceAndCard).card("ann").see("bob").stay("ann"), "face_and_card ann staff"},
		"face, then card":   {at(FaceAndCard).see("sue").card("sue"), "face_and_card sue suspended"},
		"two at the reader": {at(FaceAndCard).see("bob", "behind").see("ann").card("bob"), "face_and_card bob staff"},
		"another's card":    {at(FaceAndCard).card("ann").stay("bob"), "face_and_card ann no_face"},
		"two in a row":      {at(FaceAndCard).card("ann").card("bob").see("ann").see("bob"), "face_and_card ann no_face, face_and_card bob staff"},
		"a PIN for a card":  {at(FaceAndCard).see("ann").pin("ann"), "pin wrong_method"},

		"no press":               {withButton(at(Face)).stay("ann"), ""},
		"each press is answered": {withButton(at(Face)).ring().see("ann").ring().see("ann").after(15).see("bob"), "face ann staff, face ann staff"},
		"a card is a press":      {withButton(at(FaceAndCard)).card("ann").see("ann"), "face_and_card ann staff"},
	} {
		require.Equal(t, c.want, c.visit.answers(), name)
	}
}

func TestACardNarrowsTheSearchToItsHolder(t *testing.T) {
	v := at(FaceAndCard).card("ann")
	waiting, holder := v.Waiting()
	require.True(t, waiting)
	require.Equal(t, "ann", holder)
	waiting, holder = v.after(10).Waiting()
	require.False(t, waiting)
	require.Empty(t, holder)
}

func TestEveryGrantHasAllThatTheDoorAsksFor(t *testing.T) {
	kinds, people := rapid.SampledFrom([]Kind{Face, FaceAndPIN, FaceAndCard, Any}), rapid.SampledFrom([]string{"ann", "bob", "sue", "unknown", "spoof"})
	rapid.Check(t, func(t *rapid.T) {
		v := at(kinds.Draw(t, "kind"))
		faces, cards, typed := map[string]time.Time{}, map[string]time.Time{}, map[string]time.Time{}
		// A card or a PIN opens once.
		spend := func(shown map[string]time.Time, who string) bool {
			defer delete(shown, who)
			return v.now.Sub(shown[who]) < Patience
		}
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) { v.after(rapid.SampledFrom([]float64{0.1, 0.6, 1.1, 4, 11}).Draw(t, "s")) },
			"face": func(t *rapid.T) { who := people.Draw(t, "who"); faces[who] = v.see(who).now },
			"poor": func(t *rapid.T) {
				v.see(people.Draw(t, "who"), rapid.SampledFrom([]string{"far", "away", "stale"}).Draw(t, "flaw"))
			},
			"card":   func(t *rapid.T) { who := people.Draw(t, "who"); cards[who] = v.card(who).now },
			"pin":    func(t *rapid.T) { who := people.Draw(t, "who"); typed[who] = v.pin(who).now },
			"reload": func(t *rapid.T) { v.Kind = kinds.Draw(t, "kind") },
			"": func(t *rapid.T) {
				for _, d := range v.decisions {
					if d.Reason != "" {
						continue
					}
					who := d.Person.ID
					require.Contains(t, []string{"ann", "bob"}, who)
					require.True(t, d.Method == event.Method(v.Kind) || v.Kind == Any && !strings.Contains(string(d.Method), "and"), d.Method)
					needs := func(factor string) bool { return strings.Contains(string(d.Method), factor) }
					require.True(t, !needs("face") || v.now.Sub(faces[who]) <= time.Second)
					require.True(t, !needs("card") || spend(cards, who))
					require.True(t, !needs("pin") || spend(typed, who))
				}
				v.decisions = nil
			},
		})
	})
}
