package event

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAMatchHasTheDocumentedShape(t *testing.T) {
	e := New(Match, "hall", time.Date(2027, 1, 2, 9, 15, 3, 120e6, time.FixedZone("", 3600)))
	e.ID, e.Camera, e.Person = "01J", "front", &Person{"p7k2", "Ada"}
	e.Sighting = &Sighting{Track: 17, Frame: 214, Box: [4]int{290, 72, 64, 82}, Score: 0.83, Live: 0.98}
	text, err := json.Marshal(e)
	require.NoError(t, err)
	require.JSONEq(t, `{"v":1,"id":"01J","type":"match","time":"2027-01-02T08:15:03.120Z","expires":"2027-01-02T08:15:05.120Z",
		"device":"hall","camera":"front","track":17,"frame":214,"box":[290,72,64,82],
		"person":{"id":"p7k2","name":"Ada"},"score":0.83,"live":0.98,"masked":false,"attentive":false}`, string(text))
}

func TestADoorsEventsHaveTheDocumentedShapes(t *testing.T) {
	const head = `"v":1,"id":"01J","time":"2027-01-02T08:15:03.120Z","expires":"2027-01-02T08:15:05.120Z","device":"hall","door":"front",`
	shape := func(kind Type, fill func(*Event)) string {
		e := New(kind, "hall", time.Date(2027, 1, 2, 8, 15, 3, 120e6, time.UTC))
		e.ID, e.Door = "01J", "front"
		fill(&e)
		text, err := json.Marshal(e)
		require.NoError(t, err)
		return string(text)
	}
	require.JSONEq(t, `{`+head+`"type":"granted","person":{"id":"p7k2","name":"Ada"},"method":"card","rule":"staff"}`,
		shape(Granted, func(e *Event) {
			e.Person, e.Decision = &Person{"p7k2", "Ada"}, &Decision{Method: ByCard, Rule: "staff"}
		}))
	require.JSONEq(t, `{`+head+`"type":"door","change":"unlocked","reason":"exit","state":{"locked":false,"open":false,
		"forced_open":false,"held_open":false,"tamper":false,"fire":false,"lockdown":false,"stay_open":false}}`,
		shape(Door, func(e *Event) { e.Movement, e.Reason = &Movement{Change: Unlocked}, "exit" }))
}
