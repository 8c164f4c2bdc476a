package web

import (
	"encoding/csv"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/auth"
	"lintel/agent/config"
	"lintel/agent/event"
)

func TestFormulasStayText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", " \t=1": " \t'=1", "a;=1": "a;'=1", "a\n=1": "a\n'=1", "＝1": "'＝1",
		"Anne-Marie": "Anne-Marie", "a = b": "a = b", "李": "李", "": "",
	} {
		require.Equal(t, want, asText(text))
	}
}

func TestTheExportHoldsEveryEventThatFits(t *testing.T) {
	f := newFixture(t, config.Console{})
	p, err := f.Service.Gallery.Add("=1+1")
	require.NoError(t, err)
	for i := range 2*maxPage + 2 {
		e := event.New(event.Match, "hall", time.Now())
		e.Camera, e.Sighting = []string{"a,\"b", "other"}[i%2], &event.Sighting{Score: -0.25, Person: &event.Person{ID: p.ID, Name: p.Name}}
		f.Service.Journal.Append(e)
	}
	text := f.token(auth.Viewer).expect(http.StatusOK, "GET /api/v1/events/export?camera=a,%22b", "").text
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+maxPage+1)
	require.Equal(t, []string{"match", `a,"b`, "'=1+1", p.ID, "-0.25"}, rows[1][1:6])
}
