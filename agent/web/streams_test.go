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

func TestTheExportHoldsEveryEventThatFits(t *testing.T) {
	f := newFixture(t, config.Console{})
	p, err := f.Service.Gallery.Add("=1+1")
	require.NoError(t, err)
	for i := range 2*maxPage + 2 {
		e := event.New(event.Match, "hall", time.Now())
		e.Camera, e.Sighting, e.Person = []string{"a,\"b", "other"}[i%2], &event.Sighting{Score: -0.25}, &event.Person{ID: p.ID, Name: p.Name}
		f.Service.Journal.Append(e)
	}
	viewer := f.token(auth.Viewer)
	text := viewer.expect(http.StatusOK, "GET /api/v1/events/export?camera=a,%22b", "").text
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 1+maxPage+1)
	require.Equal(t, []string{"match", `a,"b`, "'=1+1", p.ID, "-0.25"}, rows[1][1:6])

	lines := viewer.expect(http.StatusOK, "GET /api/v1/events/export?format=jsonl&person=%3D1%2B1&camera=other&since=1h", "").text
	require.Equal(t, maxPage+1, strings.Count(lines, `"name":"=1+1"`))
	viewer.expect(http.StatusNotFound, "GET /api/v1/events/export?person=Nobody", "")

	require.NoError(t, f.Service.Journal.Flush())
	require.Contains(t, f.token(auth.Admin).expect(http.StatusOK, "GET /api/v1/events/verify", "").text, `"intact":true,"events":2002`)
}
