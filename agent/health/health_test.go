package health

import (
	"errors"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
)

func TestOnlyChangesAreAnnounced(t *testing.T) {
	var events []event.Event
	board := NewBoard("hall", func(e event.Event) { events = append(events, e) }, slog.New(slog.DiscardHandler))
	report := board.Reporter(Part{Name: "camera", Camera: "front"})

	report(nil)
	report(errors.New("refused"))
	report(errors.New("refused"))
	require.Len(t, board.Faults(), 1)
	require.HTTPStatusCode(t, board.ServeHTTP, http.MethodGet, "/", nil, http.StatusServiceUnavailable)
	report(nil)
	require.HTTPSuccess(t, board.ServeHTTP, http.MethodGet, "/", nil)

	require.Len(t, events, 2)
	require.Equal(t, []any{"front", "refused", true, false}, []any{events[0].Camera, events[0].Reason, events[0].Active, events[1].Active})
}

func TestAStopMendsNothing(t *testing.T) {
	var events []event.Event
	board := NewBoard("hall", func(e event.Event) { events = append(events, e) }, slog.New(slog.DiscardHandler))
	report := board.Reporter(Part{Name: "lock", Door: "front"})

	report(errors.New("no answer"))
	board.Stopping()
	report(nil)
	require.Len(t, events, 1)
	require.Len(t, board.Faults(), 1)
}
