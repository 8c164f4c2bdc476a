package event

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAMatchHasTheDocumentedShape(t *testing.T) {
	e := New(Match, "hall", time.Date(2027, 1, 2, 9, 15, 3, 120e6, time.FixedZone("", 3600)))
	e.ID, e.Camera = "01J", "front"
	e.Sighting = &Sighting{Track: 17, Frame: 214, Box: [4]int{290, 72, 64, 82}, Person: &Person{"p7k2", "Ada"}, Score: 0.83, Live: 0.98}
	text, err := json.Marshal(e)
	require.NoError(t, err)
	require.JSONEq(t, `{"v":1,"id":"01J","type":"match","time":"2027-01-02T08:15:03.120Z","expires":"2027-01-02T08:15:05.120Z",
		"device":"hall","camera":"front","track":17,"frame":214,"box":[290,72,64,82],
		"person":{"id":"p7k2","name":"Ada"},"score":0.83,"live":0.98,"masked":false,"attentive":false}`, string(text))
}
